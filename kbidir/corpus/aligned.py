"""Two one-language files whose lines correspond."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from kbidir.config import DataConfig
from kbidir.corpus.codes import matching_names
from kbidir.corpus.files import plain_name
from kbidir.corpus.lines import read_lines
from kbidir.corpus.pair import Pair
from kbidir.errors import KbidirError


def read_prefix(prefix: Path, data: DataConfig) -> Iterator[Pair]:
    source = _find_side(prefix, data.source, data.target)
    target = _find_side(prefix, data.target, data.source)
    return read_aligned(source, target, data.encoding)


def read_aligned(source: Path, target: Path, encoding: str = "utf-8") -> Iterator[Pair]:
    origin = str(source)
    rows = zip_longest(read_lines(source, encoding), read_lines(target, encoding))
    for number, (left, right) in enumerate(rows, 1):
        if left is None or right is None:
            short, long = number - 1, number + sum(1 for _ in rows)
            sources, targets = (short, long) if left is None else (long, short)
            raise KbidirError(
                f"{source} has {sources:,} lines but {target} has {targets:,}. "
                "Each line of one must translate the same line of the other."
            )
        yield Pair(left, right, origin, number)


def _find_side(prefix: Path, language: str, other: str) -> Path:
    start = prefix.name + "."
    files = [path for path in sorted(prefix.parent.glob("*")) if path.name.startswith(start)]
    codes = {plain_name(path.name).removeprefix(start): path for path in reversed(files)}
    found = matching_names(language, other, [code for code in codes if "." not in code])
    if len(found) != 1:
        raise KbidirError(f"{prefix}.{language} does not exist. Check the path and the languages.")
    return codes[found[0]]
