"""How much a score owes to the choice of test sentences.

The draws depend only on the seed and the number of sentences, so a system's figures do not change
when other systems or metrics are added.
"""

from collections.abc import Iterator

import numpy as np

from kbidir.metrics.metric import Array, Metric, corpus_value, row_values

_DRAWS_AT_ONCE = 1_000_000  # bounds the memory, whatever the size of the test set
_ROUNDING = 1e-9  # a tie must stay a tie when its sums are taken in another order


def confidence_interval(
    metric: Metric, statistics: Array, resamples: int, seed: int
) -> tuple[float, float]:
    """The middle 95% of scores over test sets drawn with replacement (Koehn 2004)."""
    sentences = len(statistics)
    values = []
    for draws in _draws(sentences, resamples, sentences, seed):  # [R, N]
        counts = np.array([np.bincount(row, minlength=sentences) for row in draws])
        values.append(row_values(metric, _weighted_totals(counts, statistics)))
    low, high = np.percentile(np.concatenate(values), [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(
    metric: Metric, statistics: Array, baseline: Array, resamples: int, seed: int
) -> float:
    """Two-sided approximate randomization (Riezler and Maxwell 2005).

    If the systems are equally good, exchanging their translations of random sentences leaves a gap
    as wide as the real one. Unlike the paired bootstrap, this holds on a handful of sentences too.
    """
    gap = abs(corpus_value(metric, statistics) - corpus_value(metric, baseline))
    totals, baseline_totals = statistics.sum(axis=0), baseline.sum(axis=0)  # [C]
    difference = baseline - statistics  # [N, C]
    as_wide = 0
    for exchanged in _draws(2, resamples, len(statistics), seed):  # [R, N]
        moved = _weighted_totals(exchanged, difference)  # [R, C]
        gaps = row_values(metric, totals + moved) - row_values(metric, baseline_totals - moved)
        as_wide += int(np.sum(np.abs(gaps) >= gap - _ROUNDING))
    return (as_wide + 1) / (resamples + 1)


def _draws(bound: int, resamples: int, sentences: int, seed: int) -> Iterator[np.ndarray]:
    """Integers below `bound`, [R, N], some rows at a time."""
    random = np.random.default_rng(seed)
    rows = max(1, _DRAWS_AT_ONCE // sentences)
    for start in range(0, resamples, rows):
        yield random.integers(bound, size=(min(rows, resamples - start), sentences))


def _weighted_totals(weights: np.ndarray, statistics: Array) -> Array:
    # `@` would start BLAS threads, which cost more than this small product on a busy machine.
    return np.einsum("rn,cn->rc", weights.astype(float), np.ascontiguousarray(statistics.T))
