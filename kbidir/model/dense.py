"""The dense layer before the generator (Zhu 2015, section 5.1)."""

from typing import Any

import tensorflow as tf

from kbidir.model.layer import Layer


class Dense(Layer):
    """`tanh(W x + b)`. Keras's own layer casts its weights only when Keras calls it."""

    def __init__(self, input_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.add_weight((input_size, size), name="kernel")
        self.bias = self.add_weight((size,), "zeros", name="bias")
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.tanh(tf.tensordot(inputs, self.read(self.kernel), 1) + self.read(self.bias))
