"""The recurrent cell."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kbidir.model.layer import Layer
from kbidir.model.recurrence import Affine, Product


class LstmState(NamedTuple):
    hidden: tf.Tensor  # [B, H]
    cell: tf.Tensor  # [B, H]


def lstm_update(gates: tf.Tensor, state: LstmState) -> LstmState:
    """The LSTM equations, given the gates' inputs [B, 4H] in Keras's order."""
    write, keep, candidate, read = tf.split(gates, 4, axis=1)
    cell = tf.sigmoid(keep) * state.cell + tf.sigmoid(write) * tf.tanh(candidate)
    return LstmState(tf.sigmoid(read) * tf.tanh(cell), cell)


class LstmCell(Layer):
    """One decoder layer. The caller does the product with its weights, so as to defer gradients."""

    def __init__(self, input_size: int, hidden_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((input_size + hidden_size, 4 * hidden_size), name="kernel")
        self.bias = self.add_weight((4 * hidden_size,), "zeros", name="bias")
        self.bias.assign(
            np.repeat([0.0, 1.0, 0.0, 0.0], hidden_size)
        )  # the forget gate starts open
        self.built = True

    def affine(self) -> Affine:
        return Affine(self.read(self.kernel), self.read(self.bias))

    def step(self, product: Product, inputs: tf.Tensor, state: LstmState) -> LstmState:
        return lstm_update(product(tf.concat([inputs, state.hidden], 1)), state)
