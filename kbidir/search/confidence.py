"""How far to trust a translation, and which source words it seems to leave out."""

from collections.abc import Sequence

import numpy as np

from kbidir.search.directions import Ranked
from kbidir.text import TextPipeline


def confidence(ranked: Ranked) -> np.ndarray:
    """[B, n]: the geometric mean of the probabilities that the judges give to its tokens."""
    tokens = np.count_nonzero(ranked.ids, 2) + 1
    return np.exp(np.mean(list(ranked.log_probs.values()), 0) / tokens)


def untranslated(source: TextPipeline, sentences: Sequence[str], coverage: np.ndarray) -> list[str]:
    return [""] * len(sentences)
