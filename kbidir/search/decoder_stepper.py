"""A trained decoder as a `Stepper`."""

from typing import Any, NamedTuple

import tensorflow as tf

from kbidir.model.attention import Memory
from kbidir.model.decoder import Decoder, DecoderState
from kbidir.model.encoder import Encoded
from kbidir.model.loss import exponentials
from kbidir.model.recurrence import widened
from kbidir.model.targets import real_tokens
from kbidir.search.stepper import Prediction
from kbidir.search.top_k import BLOCK

# The table of word gates is kept up to this many numbers, which is 40 MB.
TABLE_LIMIT = 10_000_000


class DecoderMemory(NamedTuple):
    attention: Memory
    start: DecoderState

    @classmethod
    def of(cls, decoder: Decoder, encoded: Encoded) -> "DecoderMemory":
        return cls(decoder.attention.call(encoded), decoder.start(encoded.final))


class DecoderStepper:
    """Keeps some weights in a form that is faster to step with. `refresh` follows the decoder."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._derived = tf.nest.map_structure(
            lambda value: tf.Variable(value, trainable=False), self._derive()
        )

    def refresh(self) -> None:
        tf.nest.map_structure(lambda old, new: old.assign(new), self._derived, self._derive())

    def _derive(self) -> dict[str, Any]:
        decoder, generator = self._decoder, self._decoder.generator
        size = generator.bias.shape[0]
        spare = -size % BLOCK
        # A product with few rows is several times faster without `transpose_b`.
        kernel = tf.transpose(generator.read(generator.rows.table))
        derived = {
            "affines": {
                name: affine._replace(kernel=widened(affine.kernel))
                for name, affine in decoder.affines().items()
            },
            "kernel": tf.pad(kernel, [[0, 0], [0, spare]]),
            "bias": tf.pad(generator.bias.value, [[0, spare]], constant_values=float("-inf")),
        }
        if size * decoder.word_kernel.shape[1] <= TABLE_LIMIT:
            # Looking a word's gates up saves a product at every step.
            derived["word_gates"] = self._compute_word_gates(tf.range(size))
        return derived

    def _compute_word_gates(self, ids: tf.Tensor) -> tf.Tensor:
        return self._decoder.word_gates(self._decoder.embedding.call(ids[None]))[0]

    def remember(self, encoded: Encoded) -> DecoderMemory:
        return DecoderMemory.of(self._decoder, encoded)

    def start(self, memory: DecoderMemory) -> DecoderState:
        return memory.start

    def step(
        self, ids: tf.Tensor, state: DecoderState, memory: DecoderMemory, sentences: tf.Tensor
    ) -> tuple[Prediction, DecoderState]:
        derived = tf.nest.map_structure(tf.convert_to_tensor, self._derived)
        if "word_gates" in derived:
            word_gates = tf.gather(derived["word_gates"], ids)
        else:
            word_gates = self._compute_word_gates(ids)
        own = tf.nest.map_structure(lambda part: tf.gather(part, sentences), memory.attention)
        affines = self._decoder.bound(derived["affines"], word_gates, own)
        products = {name: affine.apply for name, affine in affines.items()}
        state, weights = self._decoder.step(products, state, own)
        logits = tf.matmul(self._decoder.norm.call(state.attentional), derived["kernel"])
        logits = tf.nn.bias_add(tf.cast(logits, tf.float32), derived["bias"])
        return Prediction(logits, exponentials(logits)[2], weights), state

    def score(self, memory: DecoderMemory, sentences: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        own = tf.nest.map_structure(lambda part: tf.gather(part, sentences), memory)
        return force(self._decoder, own, targets)[0]


def force(
    decoder: Decoder, memory: DecoderMemory, targets: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The log-probability [B] of targets [B, T], and how many of their tokens came top."""
    states = decoder.call(targets, memory.attention, memory.start).states
    states, tokens, rows = real_tokens(states, targets)
    log_probs, likeliest = decoder.generator.predict(states, tokens)
    count = tf.shape(targets)[0]
    return (
        tf.math.unsorted_segment_sum(log_probs, rows, count),
        tf.math.unsorted_segment_sum(tf.cast(likeliest, tf.int32), rows, count),
    )
