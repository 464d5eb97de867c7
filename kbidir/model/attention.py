"""Additive attention (Yang 2018, section 2.3), with OpenNMT's output layer."""

from typing import Any, NamedTuple

import tensorflow as tf

from kbidir.model.encoder import Encoded
from kbidir.model.layer import Layer, project
from kbidir.model.recurrence import Affine, Products


class Memory(NamedTuple):
    keys: tf.Tensor  # [B, S, H]
    values: tf.Tensor  # [B, S, H]
    padding: tf.Tensor  # [B, S], float32: 0 at a token, very negative past the end


class AdditiveAttention(Layer):
    """Scores `v . tanh(W h + U s)` for each encoder state s, and gives `W_c context + W_h h + b`.

    The context is linear in the encoder's states, so W_c is applied to them once, not at each step.
    """

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.key_kernel = self.add_weight((size, size), name="key_kernel")  # U
        self.value_kernel = self.add_weight((size, size), name="value_kernel")  # W_c
        self.state_kernel = self.add_weight((size, 2 * size), name="state_kernel")  # W and W_h
        self.state_bias = self.add_weight((2 * size,), "zeros", name="state_bias")
        self.scorer = self.add_weight((size, 1), name="scorer")  # v
        self.built = True

    def call(self, encoded: Encoded) -> Memory:
        """The part of the work that does not depend on the decoder."""
        return Memory(
            project(encoded.states, self.read(self.key_kernel)),
            project(encoded.states, self.read(self.value_kernel)),
            tf.where(encoded.is_token, 0.0, -1e9),
        )

    def query(self) -> Affine:
        return Affine(self.read(self.state_kernel), self.read(self.state_bias))

    def context(self, memory: Memory) -> Affine:
        return Affine(memory.values, tf.zeros([self.size], self.compute_dtype))

    def step(
        self, products: Products, hidden: tf.Tensor, memory: Memory
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The attentional state [B, H] and the weights [B, S], for the top cell's output [B, H]."""
        query, own = tf.split(products["query"](hidden), 2, axis=1)
        features = tf.tanh(memory.keys + tf.expand_dims(query, 1))  # [B, S, H]
        scores = tf.matmul(tf.reshape(features, [-1, self.size]), self.read(self.scorer))
        scores = tf.reshape(tf.cast(scores, tf.float32), tf.shape(memory.padding))
        weights = tf.nn.softmax(scores + memory.padding)
        return products["context"](tf.cast(weights, hidden.dtype)) + own, weights
