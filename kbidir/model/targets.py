"""Target batches: [B, T] ids, each row its words, then the end marker, then padding."""

import tensorflow as tf

from kbidir.symbols import END, PAD


def is_word(target: tf.Tensor) -> tf.Tensor:
    return tf.not_equal(target, PAD) & tf.not_equal(target, END)


def word_counts(target: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(is_word(target), tf.int32), 1)


def reverse_words(target: tf.Tensor) -> tf.Tensor:
    """Each row's words back to front, with the end marker and the padding left in place."""
    return tf.reverse_sequence(target, word_counts(target), seq_axis=1, batch_axis=0)


def real_tokens(states: tf.Tensor, target: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Drops the padding from states [T, B, H], so that the generator never sees it.

    Gives the states [N, H], their targets [N] and the row [N] that each came from.
    """
    by_time = tf.transpose(target)
    places = tf.where(tf.not_equal(by_time, PAD))
    return tf.gather_nd(states, places), tf.gather_nd(by_time, places), places[:, 1]


def token_count(target: tf.Tensor) -> tf.Tensor:
    """The words and end markers of the whole batch."""
    return tf.math.count_nonzero(tf.not_equal(target, PAD), dtype=tf.int32)
