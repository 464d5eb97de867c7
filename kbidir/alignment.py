"""Where each decoder looks while it reads a given translation, and the word links that follow."""

import difflib
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kbidir.batching import by_length, padded
from kbidir.config import DataConfig
from kbidir.languages import is_unspaced
from kbidir.model import TranslationModel
from kbidir.model.decoder import DecoderState
from kbidir.model.targets import reverse_words, word_counts
from kbidir.scorer import BATCH_TOKENS
from kbidir.search.decoder_stepper import DecoderMemory, DecoderStepper
from kbidir.symbols import START, UNKNOWN
from kbidir.text import TextPipeline
from kbidir.text.chinese import is_segmented

Rows = Sequence[Sequence[int]]
Words = tuple[list[str], list[str]]  # a pair's, source and target
Maps = dict[str, np.ndarray]  # by decoder: "forward" and, if the model has it, "backward"


class Aligner:
    def __init__(self, model: TranslationModel, source: TextPipeline, target: TextPipeline) -> None:
        self._model, self._source, self._target = model, source, target
        self._steppers = {name: DecoderStepper(decoder) for name, decoder in model.decoders.items()}
        self._batch = tf.function(self._attend, [tf.TensorSpec([None, None], tf.int32)] * 2, False)

    def token_attention(self, sources: Rows, targets: Rows) -> list[Maps]:
        """Each pair's attention [T, S], in reading order, with the end markers last."""
        lengths = [max(len(s), len(t)) for s, t in zip(sources, targets, strict=True)]
        found: list[Maps] = [{} for _ in lengths]
        for batch in by_length(lengths, BATCH_TOKENS, BATCH_TOKENS):
            ids = [padded([side[index] for index in batch]) for side in (sources, targets)]
            for name, weights in self._batch(*ids).items():
                for index, own in zip(batch, weights.numpy(), strict=True):
                    found[index][name] = own[: len(targets[index]) + 1, : len(sources[index]) + 1]
        return found

    def word_attention(
        self, pairs: Sequence[tuple[str, str]], words: Sequence[Words]
    ) -> list[Maps]:
        """Each pair's attention [target words, source words]. `words` are the pairs, cut up.

        A source word gets the sum over its tokens, and a target word takes the mean over its own.
        """
        sources = self._source.encode([source for source, _ in pairs])
        targets = self._target.encode([target for _, target in pairs])
        in_source = _memberships(self._source, sources, [source for source, _ in words])
        in_target = _memberships(self._target, targets, [target for _, target in words])
        found = []
        for maps, columns, rows in zip(
            self.token_attention(sources, targets), in_source, in_target, strict=True
        ):
            mean = (rows / np.maximum(rows.sum(0), 1)).T
            found.append({name: mean @ own[:-1, :-1] @ columns for name, own in maps.items()})
        return found

    def _attend(self, source: tf.Tensor, target: tf.Tensor) -> dict[str, tf.Tensor]:
        encoded = self._model.encoder.call(source)
        found = {}
        for name, stepper in self._steppers.items():
            backward = name == "backward"
            weights = _stepped(
                stepper, stepper.remember(encoded), reverse_words(target) if backward else target
            )
            found[name] = (
                tf.reverse_sequence(weights, word_counts(target), 1, 0) if backward else weights
            )
        return found


def _stepped(stepper: DecoderStepper, memory: DecoderMemory, target: tf.Tensor) -> tf.Tensor:
    """The attention [B, T, S] with which each token of target [B, T] is predicted."""
    previous = tf.pad(target[:, :-1], [[0, 0], [1, 0]], constant_values=START)
    sentences, steps = tf.range(tf.shape(target)[0]), tf.shape(target)[1]

    def step(time: tf.Tensor, state: DecoderState, weights: tf.TensorArray) -> tuple:
        prediction, state = stepper.step(previous[:, time], state, memory, sentences)
        return time + 1, state, weights.write(time, tf.cast(prediction.attention, tf.float32))

    start = (0, stepper.start(memory), tf.TensorArray(tf.float32, steps))
    *_, weights = tf.while_loop(lambda time, *_: time < steps, step, start)
    return tf.transpose(weights.stack(), [1, 0, 2])


def links(maps: Maps) -> list[tuple[int, int]]:
    """(source word, target word): for each target word, where the decoders together look most.

    Characters that share a token tie, and are all linked.
    """
    weights = np.mean(list(maps.values()), 0)  # [target words, source words]
    strongest = weights.max(1, keepdims=True, initial=0.0)
    chosen = (weights > 0) & (weights >= strongest * (1 - 1e-9))
    return [(source, target) for source, target in np.argwhere(chosen.T).tolist()]


def split_pairs(pairs: Sequence[tuple[str, str]], data: DataConfig) -> list[Words]:
    sources = split_words([source for source, _ in pairs], data.source)
    targets = split_words([target for _, target in pairs], data.target)
    return list(zip(sources, targets, strict=True))


def split_words(lines: Sequence[str], language: str) -> list[list[str]]:
    """The words between spaces, or the characters of unsegmented Chinese or Japanese."""
    words = [line.split() for line in lines]
    segmented = is_segmented(lines) and any(len(line) > 1 for line in words)
    if is_unspaced(language) and not segmented:
        return [list("".join(line)) for line in words]
    return words


def _memberships(
    pipeline: TextPipeline, rows: Rows, words: Sequence[list[str]]
) -> list[np.ndarray]:
    ids = list({index for row in rows for index in row})
    spelling = dict(zip(ids, pipeline.decode([[index] for index in ids]), strict=True))
    spelling[UNKNOWN] = "\ufffd"
    return [
        membership([spelling[index] for index in row], own)
        for row, own in zip(rows, words, strict=True)
    ]


def membership(tokens: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """[tokens, words], 1 where a token spells some of a word.

    Normalization, bytes and unknown tokens make the two spellings differ, so they are compared as
    a diff would, and what differs is shared out evenly.
    """
    (spelled, token_at), (written, word_at) = _letters(tokens), _letters(words)
    member = np.zeros((len(tokens), len(words)))
    matcher = difflib.SequenceMatcher(None, spelled, written, autojunk=False)
    for _, start, stop, word_start, word_stop in matcher.get_opcodes():
        if start < stop and word_start < word_stop:
            count = max(stop - start, word_stop - word_start)
            places = np.arange(count)
            member[
                token_at[start + places * (stop - start) // count],
                word_at[word_start + places * (word_stop - word_start) // count],
            ] = 1
    for index in reversed(range(len(tokens) - 1)):
        if not tokens[index].strip():  # a space on its own belongs to the word that it begins
            member[index] = member[index + 1]
    return member


def _letters(parts: Sequence[str]) -> tuple[str, np.ndarray]:
    """The parts' letters without case or spaces, and the part that each letter is in."""
    bare = ["".join(part.casefold().split()) for part in parts]
    return "".join(bare), np.repeat(np.arange(len(bare)), np.array(list(map(len, bare)), int))
