"""Strings to translations. The CLI, validation and export all go through `Translator`."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import tensorflow as tf

from kbidir import runtime
from kbidir.batching import by_length, padded
from kbidir.config import Config
from kbidir.config_file import with_search
from kbidir.errors import KbidirError
from kbidir.limits import refusal
from kbidir.model import TranslationModel
from kbidir.model.loading import load_model
from kbidir.run import open_ensemble
from kbidir.search.beam import IMPOSSIBLE
from kbidir.search.decoder_stepper import DecoderStepper
from kbidir.search.directions import ROLES, Ranked, search
from kbidir.search.ensemble import Ensemble
from kbidir.segments.sentences import separator, split_sentences
from kbidir.streams import windows
from kbidir.symbols import PAD
from kbidir.text import TextPipeline

# Lines are sorted by length within windows of this many, so memory does not grow with the input.
WINDOW = 4096
# A step alternates large products with small operations. A second batch keeps idle cores busy.
BATCHES_AT_ONCE = 2
# Attention holds source tokens x beam x width numbers. Past this many for each row of `batch_size`,
# a batch has fewer rows, so that memory does not grow with the sentences or the model.
NUMBERS_PER_ROW = 32 * 5 * 256


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float
    """What search ranked by: eq. 3.7 or 3.8. For several sentences, the mean of theirs."""
    log_probs: dict[str, float]
    """The log-probability under each decoder that judged it."""
    capped: bool
    """Whether the length cap, and not the model, ended it."""


class Translator:
    """Several models translate as an ensemble. They share the two text pipelines."""

    def __init__(
        self,
        models: Sequence[TranslationModel],
        source: TextPipeline,
        target: TextPipeline,
        config: Config,
    ) -> None:
        two_decoders = all(model.settings.backward for model in models)
        direction = config.search.direction or ("both" if two_decoders else "forward")
        if direction != "forward" and not two_decoders:
            raise KbidirError(f"direction '{direction}' needs a backward decoder in every run")
        self.config = with_search(config, {"direction": direction})
        self.models, self.source, self.target = models, source, target
        _, judges = ROLES[direction]
        self._steppers = {
            name: [DecoderStepper(model.decoders[name]) for model in models] for name in judges
        }
        self.search = tf.function(self._search, [tf.TensorSpec([None, None], tf.int32)], False)
        self.split = tf.function(self._split, [tf.TensorSpec([None], tf.string)], False)

    @classmethod
    def load(cls, run: str | Path, *others: str | Path, **search: Any) -> Self:
        """Opens one run folder or more. Keyword arguments replace the first's `[search]`."""
        runs = open_ensemble([run, *others])
        config = with_search(runs[0].config(), search)
        policy = runtime.dtype_policy(config.search.precision)
        return cls([load_model(each, policy) for each in runs], *runs[0].pipelines(), config)

    def refresh(self) -> None:
        """Call after the models' weights have changed."""
        for stepper in itertools.chain(*self._steppers.values()):
            stepper.refresh()

    def translate(self, lines: Iterable[str]) -> list[str]:
        """A translation for every line. A blank line gives a blank one."""
        return [best.text for best, *_ in self.hypotheses(lines)]

    def hypotheses(self, lines: Iterable[str]) -> list[list[Hypothesis]]:
        """The `nbest` best translations of every line, best first."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        lines = list(lines)
        for number, line in enumerate(lines, 1):
            if problem := refusal(line):
                raise KbidirError(f"line {number} {problem}")
        return [best for window in windows(iter(lines), WINDOW) for best in self._window(window)]

    def _split(self, lines: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return split_sentences(lines, self.config.data.source)

    def _search(self, source: tf.Tensor) -> Ranked:
        encoded = [model.encoder.call(source) for model in self.models]
        ensembles, memories = {}, {}
        for name, steppers in self._steppers.items():
            ensembles[name] = Ensemble(steppers)
            memories[name] = tuple(map(DecoderStepper.remember, steppers, encoded))
        forbidden = self.target.forbidden_ids
        return search(ensembles, memories, encoded[0].is_token, self.config.search, forbidden)

    def _window(self, lines: list[str]) -> list[list[Hypothesis]]:
        sentences, owners = self.split(
            tf.constant([line.encode(errors="replace") for line in lines])
        )
        rows = self.source.encode([sentence.decode() for sentence in sentences.numpy()])
        by_line: list[list[list[Hypothesis]]] = [[] for _ in lines]
        owners = [owner for owner, row in zip(owners.numpy(), rows, strict=True) if row]
        for owner, best in zip(owners, self._sentences([row for row in rows if row]), strict=True):
            by_line[owner].append(best)
        return [self._joined(parts) for parts in by_line]

    def _sentences(self, rows: list[list[int]]) -> list[list[Hypothesis]]:
        size, beam = self.config.search.batch_size, self.config.search.beam
        width = max(model.settings.hidden_size for model in self.models)
        tokens = size * NUMBERS_PER_ROW // (beam * width)
        batches = by_length([len(row) for row in rows], size, tokens)
        function = self.search.get_concrete_function() if len(batches) > 1 else self.search

        def translate(batch: np.ndarray) -> list[list[Hypothesis]]:
            return self._decoded(function(tf.constant(padded([rows[index] for index in batch]))))

        with ThreadPoolExecutor(BATCHES_AT_ONCE) as pool:
            results = list((pool.map if len(batches) > 1 else map)(translate, batches))
        found = dict(zip(itertools.chain(*batches), itertools.chain(*results), strict=True))
        return [found[index] for index in range(len(rows))]

    def _decoded(self, ranked: Ranked) -> list[list[Hypothesis]]:
        ids, scores, log_probs, capped = tf.nest.map_structure(lambda part: part.numpy(), ranked)
        spots = list(zip(*np.nonzero(scores > IMPOSSIBLE), strict=True))
        texts = self.target.decode([ids[spot][ids[spot] != PAD].tolist() for spot in spots])
        decoded: list[list[Hypothesis]] = [[] for _ in ids]
        for spot, text in zip(spots, texts, strict=True):
            judged = {name: float(values[spot]) for name, values in log_probs.items()}
            decoded[spot[0]].append(
                Hypothesis(text, float(scores[spot]), judged, bool(capped[spot]))
            )
        return decoded

    def _joined(self, sentences: list[list[Hypothesis]]) -> list[Hypothesis]:
        """A line's n-th best is made of each of its sentences' n-th best."""
        if not sentences:
            return [Hypothesis("", 0.0, dict.fromkeys(self._steppers, 0.0), False)]
        return [
            Hypothesis(
                separator(self.config.data.target).join(part.text for part in parts),
                statistics.fmean(part.score for part in parts),
                {name: sum(part.log_probs[name] for part in parts) for name in self._steppers},
                any(part.capped for part in parts),
            )
            for parts in zip(*sentences, strict=False)
        ]
