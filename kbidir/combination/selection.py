"""Which system's translation each line gets (Zhu 2015, section 5.4)."""

from collections.abc import Sequence

import numpy as np

from kbidir.text.characters import is_blank

# The paper keeps its own translation for 1,000 lines, a little over half of its test set.
DEFAULT_SHARE = 0.55


def advantages(log_perplexities: Sequence[np.ndarray]) -> np.ndarray:
    """[N], positive where ours is the better, from each member's [ours and the other's, N].

    NaN for a line that either system has no score for.
    """
    perplexities = np.exp(np.mean(log_perplexities, 0))
    scored = np.isfinite(perplexities).all(0)
    found = np.full(len(scored), np.nan)
    if scored.any():
        ours, other = map(_standardized, perplexities[:, scored])
        found[scored] = other - ours
    return found


def select(
    ours: Sequence[str], others: Sequence[str], advantage: np.ndarray, keep: int | float
) -> list[str]:
    """Ours for the `keep` scored lines with the most advantage: a count, or a share of them.

    A line with no score gets ours, unless that is blank.
    """
    scored = np.flatnonzero(~np.isnan(advantage))
    ranked = scored[np.argsort(-advantage[scored], kind="stable")]
    count = round(keep * len(ranked)) if isinstance(keep, float) else keep
    lost = set(ranked[count:].tolist())
    return [
        other if index in lost or is_blank(line) else line
        for index, (line, other) in enumerate(zip(ours, others, strict=True))
    ]


def _standardized(values: np.ndarray) -> np.ndarray:
    # The same pair in another batch can differ by rounding, which must not pass for a spread.
    spread = values.std()
    return (values - values.mean()) / (spread if spread > 1e-4 * values.mean() else np.inf)
