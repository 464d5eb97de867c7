"""A corpus score, with the settings that produced it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    interval: tuple[float, float] | None = None  # 95% confidence
    p_value: float | None = None  # of the difference from the baseline
