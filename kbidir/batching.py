"""Rows of ids to padded batches."""

from collections.abc import Sequence

import numpy as np

from kbidir.symbols import END, PAD

Row = Sequence[int] | np.ndarray


def padded(rows: Sequence[Row]) -> np.ndarray:
    """[B, longest + 1]: each row's ids, the end marker, then padding."""
    batch = np.full((len(rows), max(map(len, rows)) + 1), PAD, np.int32)
    for line, row in zip(batch, rows, strict=True):
        line[: len(row)] = row
        line[len(row)] = END
    return batch


def cut_points(widths: np.ndarray, max_rows: int, max_tokens: float) -> list[int]:
    """Where to cut a sequence of rows so that no batch, once padded, passes either limit.

    Begins with 0 and ends with the number of rows. A row wider than `max_tokens` stands alone.
    """
    cuts = [0]
    while cuts[-1] < len(widths):
        widest = np.maximum.accumulate(widths[cuts[-1] : cuts[-1] + max_rows])
        sizes = widest * np.arange(1, len(widest) + 1)
        cuts.append(cuts[-1] + max(int(np.searchsorted(sizes, max_tokens, "right")), 1))
    return cuts


def by_length(lengths: Sequence[int], max_rows: int, max_tokens: int) -> list[np.ndarray]:
    """Batches of indices, longest rows first, so that rows of a batch need little padding."""
    widths = np.asarray(lengths, np.int64) + 1
    order = np.argsort(-widths, kind="stable")
    cuts = cut_points(widths[order], max_rows, max_tokens)
    return [order[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]
