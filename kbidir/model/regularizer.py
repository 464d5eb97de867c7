"""The term that ties the two decoders' states together (Yang 2018, section 3.3)."""

from typing import Any

import tensorflow as tf

from kbidir.config import RegularizerConfig
from kbidir.model.layer import Layer, project


class Regularizer(Layer):
    """Adds `weight * distance / tokens` to the model's losses. `Annealing` moves the weight."""

    def __init__(self, size: int, config: RegularizerConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = config
        self.weight = self.add_weight((), "zeros", trainable=False, name="weight")
        self.weight.assign(config.weight)
        if config.kind == "affine":
            self.kernel = self.add_weight((size, size), name="kernel")
            self.bias = self.add_weight((size,), "zeros", name="bias")
        self.built = True

    def call(
        self, forward: tf.Tensor, backward: tf.Tensor, is_word: tf.Tensor, tokens: tf.Tensor
    ) -> tf.Tensor:
        """Distance between the states that predict the same word (eq. 3.11 and 3.12), per token.

        forward, backward: [T, B, H], both in reading order. is_word: [T, B].
        """
        if self.settings.kind == "affine":
            forward = project(forward, self.read(self.kernel), self.read(self.bias))
        if self.settings.stop_gradient:
            backward = tf.stop_gradient(backward)
        over_units = tf.reduce_sum if self.settings.reduction == "sum" else tf.reduce_mean
        squares = over_units(tf.square(tf.cast(forward - backward, tf.float32)), 2)
        distance = tf.reduce_sum(tf.where(is_word, squares, 0.0)) / tf.cast(tokens, tf.float32)
        self.add_loss(self.weight.value * distance)
        return distance
