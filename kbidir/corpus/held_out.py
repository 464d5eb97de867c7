"""An entry of `data.test`."""

from kbidir.config import DataConfig
from kbidir.corpus.entries import read_pairs
from kbidir.corpus.pair import Pair
from kbidir.errors import KbidirError
from kbidir.limits import refusal


def read_test_set(entry: str, data: DataConfig) -> list[Pair]:
    """Whatever would fail when it is translated and scored fails now."""
    pairs = list(read_pairs([entry], data))
    if not pairs:
        raise KbidirError(f"the test set {entry} is empty; take it out of data.test")
    for pair in pairs:
        if problem := refusal(pair.source):
            raise KbidirError(f"{pair.origin}, line {pair.line} {problem}")
    return pairs
