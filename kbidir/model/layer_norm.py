"""Layer normalization of the encoder's and the decoders' outputs."""

from typing import Any

import tensorflow as tf

from kbidir.model.layer import Layer


class LayerNorm(Layer):
    """Scales each vector to a root mean square of 1, times a learned gain for each unit.

    Keras's own layer needs a fixed sequence length. With `enabled` off this one does nothing.
    """

    def __init__(self, size: int, enabled: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gain = self.add_weight((size,), "ones", name="gain") if enabled else None
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        if self.gain is None:
            return inputs
        exact = tf.cast(inputs, tf.float32)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(exact), -1, keepdims=True) + 1e-6)
        return tf.cast(exact * scale * self.gain.value, inputs.dtype)
