"""How often a run's training targets have a word."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from kbidir.preparation import Prepared
from kbidir.run import Run
from kbidir.symbols import UNKNOWN
from kbidir.text import TextPipeline

# Counting widens the ids to 64 bits, so a large corpus goes this many at a time.
_CHUNK = 1 << 24


class Frequencies:
    def __init__(self, pipeline: TextPipeline, counts: np.ndarray) -> None:
        self._pipeline, self._counts = pipeline, counts

    @classmethod
    def of(cls, run: Run) -> Self:
        prepared = Prepared.load(run.prepared)
        ids, size = prepared.train.target.ids, prepared.target.size
        chunks = (ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK))
        return cls(prepared.target, np.sum([np.bincount(c, minlength=size) for c in chunks], 0))

    def __call__(self, words: Sequence[str]) -> list[int]:
        """The count of each word's rarest token, or -1 for a word outside the vocabulary."""
        return [
            -1 if UNKNOWN in row else int(self._counts[row].min(initial=self._counts.max()))
            for row in self._pipeline.encode(words)
        ]

    @property
    def unknown_cost(self) -> float:
        """log p(<unk>) - log p(one unknown word), taking that word to have occurred once."""
        return math.log(max(self._counts[UNKNOWN], 1))
