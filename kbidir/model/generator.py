"""The projection from a decoder's state to the vocabulary, and the loss on it."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from kbidir.model.embedding import Embedding
from kbidir.model.layer import Layer

# Logits exist for this many tokens at a time, so memory does not grow with the batch.
CHUNK = 512


class Generator(Layer):
    """Its matrix is the table of `rows`: a decoder's embedding if the two are tied."""

    def __init__(self, rows: Embedding, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rows = rows
        self.bias = self.add_weight((rows.table.shape[0],), "zeros", name="bias")
        self.built = True

    def call(self, states: tf.Tensor) -> tf.Tensor:
        """Logits [N, V] in float32, for states [N, H]."""
        return _logits(states, self.read(self.rows.table), self.bias.value)

    def predict(self, states: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The log-probability [N] of each target, and whether it is the likeliest token [N]."""

        def body(start: tf.Tensor, results: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            logits = self.call(states[start : start + CHUNK])
            chosen = tf.gather(logits, targets[start : start + CHUNK], batch_dims=1)
            result = tf.stack([chosen - log_normalizer(logits), chosen - tf.reduce_max(logits, 1)])
            return start + CHUNK, tf.concat([results, result], 1)

        _, results = tf.while_loop(
            lambda start, _: start < tf.size(targets),
            body,
            (0, tf.zeros([2, 0])),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([2, None])),
            parallel_iterations=1,
        )
        return results[0], tf.equal(results[1], 0.0)

    def cross_entropy(self, states: tf.Tensor, targets: tf.Tensor, smoothing: float) -> tf.Tensor:
        """The label-smoothed loss, summed over states [N, H] and their targets [N]."""
        table, bias = tf.convert_to_tensor(self.rows.table.value), tf.identity(self.bias.value)
        exact = tf.cast(states, tf.float32)
        chosen = tf.reduce_sum(exact * tf.gather(table, targets))
        chosen += tf.reduce_sum(tf.gather(bias, targets))
        normalizers = _summed_normalizers(states, table, bias, smoothing)
        return normalizers - (1 - smoothing) * chosen


def log_normalizer(logits: tf.Tensor) -> tf.Tensor:
    """`logsumexp` of each row. Trained logits are small, so the pass that shifts them is rare."""
    plain = tf.math.log(tf.reduce_sum(tf.exp(logits), 1))
    in_range = tf.reduce_all(tf.abs(plain) < 60.0)
    return tf.cond(in_range, lambda: plain, lambda: tf.reduce_logsumexp(logits, 1))


def _logits(states: tf.Tensor, table: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.cast(tf.matmul(states, table, transpose_b=True), tf.float32), bias)


def _summed_normalizers(
    states: tf.Tensor, table: tf.Tensor, bias: tf.Tensor, smoothing: float
) -> tf.Tensor:
    """The sum over tokens of `logsumexp(logits) - smoothing * mean(logits)`."""
    # The mean of the logits is the state times the mean row, so it needs no pass over them.
    total_state = tf.reduce_sum(tf.cast(states, tf.float32), 0)
    means = tf.reduce_sum(total_state * tf.reduce_mean(table, 0))
    means += tf.cast(tf.shape(states)[0], tf.float32) * tf.reduce_mean(bias)
    return _summed_logsumexp(states, table, bias) - smoothing * means


@tf.custom_gradient
def _summed_logsumexp(
    states: tf.Tensor, table: tf.Tensor, bias: tf.Tensor
) -> tuple[tf.Tensor, Callable[..., Any]]:
    """Takes each chunk's gradient products while its probabilities are at hand, and keeps none."""
    rounded = tf.cast(table, states.dtype)
    count = tf.shape(states)[0]
    chunks = tf.maximum((count + CHUNK - 1) // CHUNK, 1)

    def chunk(index: tf.Tensor) -> tuple[tf.Tensor, ...]:
        part = states[index * count // chunks : (index + 1) * count // chunks]
        logits = _logits(part, rounded, bias)
        peaks = tf.reduce_max(logits, 1)
        with tf.control_dependencies([peaks]):  # lets the softmax overwrite the logits
            probabilities = tf.nn.softmax(logits)
        total = tf.reduce_sum(peaks - tf.math.log(tf.reduce_max(probabilities, 1)))
        by_bias = tf.reduce_sum(probabilities, 0)
        probabilities = tf.cast(probabilities, states.dtype)
        by_table = tf.cast(tf.matmul(probabilities, part, transpose_a=True), tf.float32)
        return total, tf.matmul(probabilities, rounded), by_table, by_bias

    def body(index: tf.Tensor, sums: tuple[tf.Tensor, ...]) -> tuple[Any, ...]:
        total, by_states, by_table, by_bias = chunk(index)
        by_states = tf.concat([sums[1], by_states], 0)
        return index + 1, (sums[0] + total, by_states, sums[2] + by_table, sums[3] + by_bias)

    shapes = (tf.TensorShape([]), tf.TensorShape([None, table.shape[1]]), table.shape, bias.shape)
    _, (total, *gradients) = tf.while_loop(
        lambda index, _: index < chunks,
        body,
        (1, chunk(0)),
        shape_invariants=(tf.TensorShape([]), shapes),
        parallel_iterations=1,
    )
    return total, lambda scale: [part * tf.cast(scale, part.dtype) for part in gradients]
