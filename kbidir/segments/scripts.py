"""Words that a model cannot read, for want of their script."""

import re
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

# ICU's codes for characters that belong to no one script, and for Latin.
_COMMON, _INHERITED, _LATIN = 0, 1, 25
_LAST_CHARACTER = 0x323AF
_RARE_SHARE = 0.05


def foreign_words(vocabulary: Sequence[str]) -> tuple[str, list[str]]:
    """A pattern for words in scripts that the vocabulary lacks, and exceptions to it.

    A Chinese or Russian corpus has a few Latin words, but too few to learn to spell a new one. So
    where Latin is rare, only the words that have an id of their own are left to the model.
    """
    scripts = tf.strings.unicode_script(tf.range(_LAST_CHARACTER + 1)).numpy()
    by_token = [{scripts[min(ord(c), _LAST_CHARACTER)] for c in token} for token in vocabulary]
    known = {_COMMON, _INHERITED}.union(*by_token)
    words = [own for own in by_token if own - {_COMMON, _INHERITED}]
    familiar = []
    if 0 < sum(_LATIN in own for own in words) < _RARE_SHARE * len(words):
        known.remove(_LATIN)
        latin = {token.strip() for token in vocabulary if re.fullmatch(r" ?[A-Za-z]+", token)}
        familiar = ["[A-Za-z]", *sorted(latin)]
    is_foreign = ~np.isin(scripts, list(known))
    is_foreign[0xD800:0xE000] = False  # surrogates
    edges = np.flatnonzero(np.diff(is_foreign, prepend=False, append=False)).reshape(-1, 2)
    letters = "".join(f"\\x{{{start:x}}}-\\x{{{stop - 1:x}}}" for start, stop in edges)
    word = rf"[{letters}][{letters}\p{{M}}\x{{200c}}\x{{200d}}ーｰ々ـ]*\d*"
    return rf"{word}(?:[ '’・.-]?{word})*", familiar
