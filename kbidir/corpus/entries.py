"""The entries of `data.train`, `data.valid` and `data.test`, each sent to its reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kbidir.config import DataConfig
from kbidir.corpus.aligned import read_aligned, read_prefix
from kbidir.corpus.pair import Pair
from kbidir.errors import KbidirError
from kbidir.languages import base_language

_SAMPLE = Path(__file__).parent.parent / "sample"


def read_pairs(entries: Sequence[str], data: DataConfig) -> Iterator[Pair]:
    """Every pair of every entry, in order. The text is untouched and nothing is dropped."""
    for entry in entries:
        if entry.startswith("sample:"):
            yield from _read_sample(entry, data)
        else:
            yield from read_prefix(Path(entry), data)


def _read_sample(entry: str, data: DataConfig) -> Iterator[Pair]:
    part = entry.removeprefix("sample:")
    if part not in ("train", "valid", "test"):
        raise KbidirError(f"There is no {entry}. Use sample:train, sample:valid or sample:test.")
    source, target = base_language(data.source), base_language(data.target)
    if {source, target} != {"zh", "en"}:
        raise KbidirError(
            f"{entry} holds zh and en, not {data.source} and {data.target}. "
            "Name your own corpus in its place, or change data.source and data.target."
        )
    return read_aligned(_SAMPLE / f"{part}.{source}", _SAMPLE / f"{part}.{target}")
