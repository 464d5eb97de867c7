"""How finished hypotheses of different lengths are compared (Yang 2018, eq. 3.7 and 3.8)."""

import tensorflow as tf

from kbidir.config import SearchConfig


def length_normalized(log_probs: tf.Tensor, lengths: tf.Tensor, config: SearchConfig) -> tf.Tensor:
    """`lengths` count the end marker, since its probability is in `log_probs`."""
    lengths = tf.cast(tf.maximum(lengths, 1), tf.float32)
    if config.scoring == "mean":
        return log_probs / lengths  # eq. 3.7
    return log_probs / ((5 + lengths) / 6) ** config.length_penalty  # lp of eq. 3.8


def coverage_penalty(coverage: tf.Tensor, is_token: tf.Tensor, config: SearchConfig) -> tf.Tensor:
    """cp of eq. 3.8. coverage: [N, S], the attention that each source token got over all steps."""
    logs = tf.math.log(tf.clip_by_value(coverage, 1e-20, 1.0))
    return config.coverage_penalty * tf.reduce_sum(tf.where(is_token, logs, 0.0), 1)
