"""What every corpus reader yields."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A sentence and its translation, with the file and the line (from 1) they came from."""

    source: str
    target: str
    origin: str
    line: int
