"""A corpus score, with the settings that produced it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
