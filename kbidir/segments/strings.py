"""Splitting and rewriting on flat string tensors, which trace far faster than ragged ones."""

from collections.abc import Iterable

import tensorflow as tf

_SEAM = "\x1f"


def split_at(texts: tf.Tensor, mark: str) -> tuple[tf.Tensor, tf.Tensor]:
    """The parts [P] of texts [N] that are not empty, and the text [P] that each came from."""
    places, parts, _ = tf.raw_ops.StringSplit(input=texts, delimiter=mark, skip_empty=True)
    return parts, places[:, 0]


def split_around(texts: tf.Tensor, pattern: str) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Every match and what lies between [P], the text that each came from, and which matched."""
    marked = tf.strings.regex_replace(texts, pattern, f"{_SEAM}\\0{_SEAM}")
    places, parts, _ = tf.raw_ops.StringSplit(input=marked, delimiter=_SEAM, skip_empty=False)
    return parts, places[:, 0], tf.equal(places[:, 1] % 2, 1)


def split_after(texts: tf.Tensor, pattern: str, where: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Like `split_at`, with a cut after each match, in the texts for which `where` is true."""
    marked = tf.strings.regex_replace(texts, pattern, f"\\0{_SEAM}")
    return split_at(tf.where(where, marked, texts), _SEAM)


def rewritten(texts: tf.Tensor, rules: Iterable[tuple[str, str]]) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def positions_in(choices: Iterable[str], texts: tf.Tensor) -> tf.Tensor:
    """Which of a few choices each of texts [N] is."""
    return tf.argmax(tf.equal(texts[:, None], list(choices)), 1)


def run_starts(keys: tf.Tensor) -> tf.Tensor:
    """For each of the sorted keys [N], where the keys that equal it begin."""
    return tf.searchsorted(keys, keys, out_type=tf.int64)
