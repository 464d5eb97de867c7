"""What kbidir's layers have in common."""

from typing import Any

import keras
import tensorflow as tf


class Layer(keras.layers.Layer):
    """A layer whose sizes are its arguments, so it makes its weights when it is constructed."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def add_weight(self, *args: Any, **kwargs: Any) -> keras.Variable:
        """A weight that stays float32 until `read`, since losses need it exact."""
        return super().add_weight(*args, autocast=False, **kwargs)

    def read(self, weight: keras.Variable) -> tf.Tensor:
        """The weight in the compute dtype. Keras casts only inside `call`; search steps outside."""
        return tf.cast(tf.convert_to_tensor(weight.value), self.compute_dtype)


def project(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None = None) -> tf.Tensor:
    """[A, B, I] times [I, O] as one large product, which is faster than A small ones."""
    outputs = tf.matmul(tf.reshape(inputs, [-1, kernel.shape[0]]), kernel)
    if bias is not None:
        outputs = tf.nn.bias_add(outputs, bias)
    shape = tf.shape(inputs)
    return tf.reshape(outputs, [shape[0], shape[1], kernel.shape[1]])
