"""The recurrent cells, with Keras's equations and order of gates, which are also cuDNN's."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kbidir.model.layer import Layer, project
from kbidir.model.recurrence import Affine, Products, unroll


class LstmState(NamedTuple):
    hidden: tf.Tensor  # [B, H]
    cell: tf.Tensor  # [B, H]


class GruState(NamedTuple):
    hidden: tf.Tensor  # [B, H]


CellState = LstmState | GruState


def lstm_update(gates: tf.Tensor, state: LstmState) -> LstmState:
    """The LSTM equations, given the gates' inputs [B, 4H]."""
    write, keep, candidate, read = tf.split(gates, 4, axis=1)
    cell = tf.sigmoid(keep) * state.cell + tf.sigmoid(write) * tf.tanh(candidate)
    return LstmState(tf.sigmoid(read) * tf.tanh(cell), cell)


def gru_update(from_inputs: tf.Tensor, from_state: tf.Tensor, state: GruState) -> GruState:
    """The GRU equations, given what the input and the state each add to the gates [B, 3H]."""
    given, own = tf.split(from_inputs, 3, axis=1), tf.split(from_state, 3, axis=1)
    keep, reset = tf.sigmoid(given[0] + own[0]), tf.sigmoid(given[1] + own[1])
    candidate = tf.tanh(given[2] + reset * own[2])
    return GruState(candidate + keep * (state.hidden - candidate))


class LstmCell(Layer):
    """One decoder layer. The caller does the product with its weights, so as to defer gradients."""

    State, KerasLayer = LstmState, keras.layers.LSTM

    def __init__(self, input_size: int, hidden_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((input_size + hidden_size, 4 * hidden_size), name="kernel")
        self.bias = self.add_weight((4 * hidden_size,), "zeros", name="bias")
        self.bias.assign(
            np.repeat([0.0, 1.0, 0.0, 0.0], hidden_size)
        )  # the forget gate starts open
        self.built = True

    def affines(self, name: str) -> dict[str, Affine]:
        return {name: Affine(self.read(self.kernel), self.read(self.bias))}

    def step(self, products: Products, name: str, inputs: tf.Tensor, state: Any) -> LstmState:
        return lstm_update(products[name](tf.concat([inputs, state.hidden], 1)), state)

    @staticmethod
    def over(
        inputs: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor
    ) -> LstmState:
        """Every state [S, B, H] of the Keras layer with these weights, for inputs [S, B, I]."""

        def step(products: Products, state: LstmState, _: Any) -> tuple[LstmState, LstmState]:
            state = lstm_update(products["gates"](state.hidden), state)
            return state, state

        gates = Affine(recurrent, project(inputs, kernel, bias))
        zeros = tf.zeros([tf.shape(inputs)[1], recurrent.shape[0]], inputs.dtype)
        return unroll(step, {"gates": gates}, LstmState(zeros, zeros), (), tf.shape(inputs)[0])


class GruCell(Layer):
    """As `LstmCell`, but with two products, since the reset gate scales only the state's."""

    State, KerasLayer = GruState, keras.layers.GRU

    def __init__(self, input_size: int, hidden_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((input_size, 3 * hidden_size), name="kernel")
        self.bias = self.add_weight((3 * hidden_size,), "zeros", name="bias")
        self.state_kernel = self.add_weight((hidden_size, 3 * hidden_size), name="state_kernel")
        self.state_bias = self.add_weight((3 * hidden_size,), "zeros", name="state_bias")
        self.built = True

    def affines(self, name: str) -> dict[str, Affine]:
        return {
            name: Affine(self.read(self.kernel), self.read(self.bias)),
            f"{name}_state": Affine(self.read(self.state_kernel), self.read(self.state_bias)),
        }

    def step(self, products: Products, name: str, inputs: tf.Tensor, state: Any) -> GruState:
        return gru_update(products[name](inputs), products[f"{name}_state"](state.hidden), state)

    @staticmethod
    def over(
        inputs: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor
    ) -> GruState:
        def step(products: Products, state: GruState, given: Any) -> tuple[GruState, GruState]:
            state = gru_update(given, products["gates"](state.hidden), state)
            return state, state

        gates, given = Affine(recurrent, bias[1]), project(inputs, kernel, bias[0])
        zeros = tf.zeros([tf.shape(inputs)[1], recurrent.shape[0]], inputs.dtype)
        return unroll(step, {"gates": gates}, GruState(zeros), given, tf.shape(inputs)[0])


CELLS: dict[str, type[LstmCell | GruCell]] = {"lstm": LstmCell, "gru": GruCell}
