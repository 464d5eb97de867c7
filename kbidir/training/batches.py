"""The training corpus as an endless series of batches. Batch n depends on the seed and n alone."""

import itertools
from collections.abc import Iterator

import numpy as np

from kbidir.batching import cut_points, padded
from kbidir.config import TrainingConfig
from kbidir.preparation import EncodedCorpus

Batch = tuple[np.ndarray, np.ndarray]


class Batches:
    """Pairs are sorted by length, with ties broken anew each epoch, so there is little padding.

    The sorted lengths are then the same in every epoch, and so are the places to cut them.
    """

    def __init__(self, corpus: EncodedCorpus, config: TrainingConfig) -> None:
        self._corpus, self._seed = corpus, config.seed
        source, target = corpus.source.lengths + 1, corpus.target.lengths + 1
        # Source lengths rise and fall in turn, so that a batch across two target lengths is even.
        self._keys = (np.where(target % 2, source, -source), target)
        order = np.lexsort(self._keys)
        self._tokens = np.concatenate([[0], np.cumsum(target[order])])
        widths = np.maximum(target, source // 2)[order]
        if config.batch_sentences:
            self._cuts = cut_points(widths, config.batch_sentences, np.inf)
        else:
            self._cuts = cut_points(widths, config.batch_tokens, config.batch_tokens)
        self.per_epoch = len(self._cuts) - 1
        self.tokens_per_epoch = int(self._tokens[-1])
        self._turns = (-1, np.zeros(0, np.int64))

    def tokens(self, step: int) -> int:
        """The target tokens in a batch, end markers included."""
        start, stop = self._span(step)
        return int(self._tokens[stop] - self._tokens[start])

    def from_step(self, first: int, replicas: int = 1) -> Iterator[Batch]:
        """Batches `first`, `first + 1` and so on, with rows added to split evenly over replicas."""
        sorted_for = None
        for step in itertools.count(first):
            epoch = step // self.per_epoch
            if epoch != sorted_for:
                ties = np.random.default_rng([self._seed, epoch, 0]).permutation(len(self._corpus))
                order, sorted_for = np.lexsort((ties, *self._keys)), epoch
            rows = order[slice(*self._span(step))]
            spare = -len(rows) % replicas
            # An added row is an empty source with no target tokens, so it weighs nothing.
            source = padded([self._corpus.source[row] for row in rows] + [()] * spare)
            target = padded([self._corpus.target[row] for row in rows])
            yield source, np.pad(target, [(0, spare), (0, 0)])

    def _span(self, step: int) -> tuple[int, int]:
        epoch, turn = divmod(step, self.per_epoch)
        shuffled_for, turns = self._turns
        if shuffled_for != epoch:
            turns = np.random.default_rng([self._seed, epoch, 1]).permutation(self.per_epoch)
            self._turns = (epoch, turns)
        return self._cuts[turns[turn]], self._cuts[turns[turn] + 1]
