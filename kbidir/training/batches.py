"""The training corpus as an endless series of batches. Batch n depends on the seed and n alone."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from kbidir.batching import cut_points
from kbidir.config import TrainingConfig
from kbidir.preparation import EncodedCorpus, Sentences
from kbidir.symbols import END, PAD

Batch = tuple[np.ndarray, np.ndarray]


class Batches:
    """Pairs are sorted by length, with ties broken anew each epoch, so there is little padding.

    The sorted lengths are then the same in every epoch, and so are the places to cut them.
    """

    def __init__(self, corpus: EncodedCorpus, config: TrainingConfig) -> None:
        self._corpus, self._seed = corpus, config.seed
        source, target = corpus.source.lengths + 1, corpus.target.lengths + 1
        # Source lengths rise and fall in turn, so that a batch across two target lengths is even.
        keys = target * 2 * (source.max() + 1) + np.where(target % 2, source, -source)
        # As a rule the keys fit 16 bits, and NumPy sorts those in linear time.
        self._keys = keys.astype(np.min_scalar_type(keys.max()))
        order = np.argsort(self._keys, kind="stable")
        widths = np.maximum(target, source // 2)[order]
        if config.batch_sentences:
            self._cuts = cut_points(widths, config.batch_sentences, np.inf)
        else:
            self._cuts = cut_points(widths, config.batch_tokens, config.batch_tokens)
        self._tokens = np.add.reduceat(target[order], self._cuts[:-1])
        self.per_epoch = len(self._tokens)
        self.tokens_per_epoch = int(self._tokens.sum())
        self._turns = (-1, np.zeros(0, np.int64))

    def tokens(self, step: int) -> int:
        """The target tokens in a batch, end markers included."""
        return int(self._tokens[self._place(step)])

    def from_step(
        self, first: int, replicas: int = 1, own: Sequence[int] = (0,)
    ) -> Iterator[Batch]:
        """The shares of the `own` replicas in batch `first`, then in `first + 1` and so on.

        All shares of a batch have one shape, since dropout goes by the place in the whole batch.
        """
        sorted_for = None
        for step in itertools.count(first):
            epoch, place = step // self.per_epoch, self._place(step)
            if epoch != sorted_for:
                order, sorted_for = self._order(epoch), epoch
            rows = order[self._cuts[place] : self._cuts[place + 1]]
            size = -(-len(rows) // replicas)
            for replica in own:
                source = _share(self._corpus.source, rows, replica * size, size)
                target = _share(self._corpus.target, rows, replica * size, size)
                # A row to spare is an empty source with no target tokens, so it weighs nothing.
                source[target[:, 0] == PAD, 0] = END
                yield source, target

    def _order(self, epoch: int) -> np.ndarray:
        count = len(self._corpus)
        shuffled = np.empty(count, np.int64)
        shuffled[np.random.default_rng([self._seed, epoch, 0]).permutation(count)] = np.arange(
            count
        )
        return shuffled[np.argsort(self._keys[shuffled], kind="stable")]

    def _place(self, step: int) -> int:
        """Which batch of the sorted corpus a step takes."""
        epoch, turn = divmod(step, self.per_epoch)
        shuffled_for, turns = self._turns
        if shuffled_for != epoch:
            turns = np.random.default_rng([self._seed, epoch, 1]).permutation(self.per_epoch)
            self._turns = (epoch, turns)
        return turns[turn]


def _share(side: Sentences, rows: np.ndarray, start: int, size: int) -> np.ndarray:
    """`size` rows of a batch from `start` on, as wide as the whole batch. Reads no other's ids."""
    share = np.full((size, (side.offsets[rows + 1] - side.offsets[rows]).max() + 1), PAD, np.int32)
    for line, row in zip(share, rows[start:], strict=False):
        ids = side[row]
        line[: len(ids)], line[len(ids)] = ids, END
    return share
