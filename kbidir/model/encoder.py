"""The stacked bidirectional LSTM that both decoders read (Yang 2018, section 3.1)."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from kbidir.model.cell import LstmState, lstm_update
from kbidir.model.dropout import Dropout, drop
from kbidir.model.embedding import Embedding
from kbidir.model.layer import Layer, project
from kbidir.model.layer_norm import LayerNorm
from kbidir.model.recurrence import Affine, Products, unroll
from kbidir.symbols import PAD


class Encoded(NamedTuple):
    states: tf.Tensor  # [B, S, H]
    is_token: tf.Tensor  # [B, S]
    final: tuple[LstmState, ...]  # one per layer


class Encoder(Layer):
    """Each direction has half of `hidden_size`. Every source row ends with the end marker."""

    def __init__(
        self,
        embedding: Embedding,
        hidden_size: int,
        layers: int,
        layer_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding = embedding
        widths = [embedding.size] + [hidden_size] * (layers - 1)
        self.rightward = [self._lstm(width, hidden_size // 2) for width in widths]
        self.leftward = [self._lstm(width, hidden_size // 2) for width in widths]
        self.norm = LayerNorm(hidden_size, layer_norm, dtype=self.dtype_policy)
        self.built = True

    def call(self, source: tf.Tensor, dropout: Dropout | None = None) -> Encoded:
        """source: [B, S] ids, padded on the right."""
        is_token = tf.not_equal(source, PAD)
        lengths = tf.reduce_sum(tf.cast(is_token, tf.int32), 1)
        run = self.run_with_keras if tf.config.get_visible_devices("GPU") else self.run_unrolled

        def reverse(sequence: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(sequence, lengths, seq_axis=0, batch_axis=1)

        states = self.embedding.call(tf.transpose(source))  # [S, B, E]
        final = []
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            states = drop(states, dropout)
            right, right_final = run(rightward, states, lengths)
            left, left_final = run(leftward, reverse(states), lengths)
            states = tf.concat([right, reverse(left)], 2)
            halves = zip(right_final, left_final, strict=True)
            final.append(LstmState(*(tf.concat(pair, 1) for pair in halves)))
        return Encoded(self.norm.call(tf.transpose(states, [1, 0, 2])), is_token, tuple(final))

    def run_with_keras(
        self, lstm: keras.layers.LSTM, inputs: tf.Tensor, lengths: tf.Tensor
    ) -> tuple[tf.Tensor, LstmState]:
        """Keras's own loop, which is cuDNN on a GPU."""
        mask = tf.sequence_mask(lengths, tf.shape(inputs)[0])
        outputs, hidden, cell = lstm(tf.transpose(inputs, [1, 0, 2]), mask=mask)
        return tf.transpose(outputs, [1, 0, 2]), LstmState(hidden, cell)

    def run_unrolled(
        self, lstm: keras.layers.LSTM, inputs: tf.Tensor, lengths: tf.Tensor
    ) -> tuple[tf.Tensor, LstmState]:
        """The same weights, faster on a CPU: no masks, and the input's product out of the loop."""

        def step(products: Products, state: LstmState, _: Any) -> tuple[LstmState, LstmState]:
            state = lstm_update(products["gates"](state.hidden), state)
            return state, state

        length, rows = tf.shape(inputs)[0], tf.shape(inputs)[1]
        from_inputs = project(inputs, self.read(lstm.cell.kernel), self.read(lstm.cell.bias))
        gates = Affine(self.read(lstm.cell.recurrent_kernel), from_inputs)
        zeros = tf.zeros([rows, lstm.units], inputs.dtype)
        states = unroll(step, {"gates": gates}, LstmState(zeros, zeros), (), length)
        last = tf.stack([lengths - 1, tf.range(rows)], 1)
        return states.hidden, LstmState(*(tf.gather_nd(part, last) for part in states))

    def _lstm(self, input_size: int, units: int) -> keras.layers.LSTM:
        lstm = keras.layers.LSTM(
            units,
            return_sequences=True,
            return_state=True,
            recurrent_initializer="glorot_uniform",
            dtype=self.dtype_policy,
        )
        lstm.build((None, None, input_size))
        return lstm
