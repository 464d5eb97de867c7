"""Whether a table's first row is a header, though it does not name both languages."""

import re
from collections.abc import Sequence
from functools import cache

from kbidir.config import DataConfig
from kbidir.corpus.codes import is_label, matching_names
from kbidir.corpus.columns import KANA_OR_HANZI
from kbidir.corpus.rows import Row
from kbidir.messages import say

_SENTENCE_END = re.compile(r"[.!?。！？…]\W*$")
_RARE = 0.05


def has_header(rows: Sequence[Row], data: DataConfig, origin: str) -> bool:
    """Known words such as `source,target` settle it. Otherwise it is a guess, which is told."""
    (line, cells), body = rows[0], [row.cells for row in rows[1:]]
    labels = sum(map(is_label, cells))
    languages = matching_names(data.source, data.target, cells)
    languages += matching_names(data.target, data.source, cells)
    if labels >= 2 or (labels and languages):
        return True
    if not _stands_out(cells, body):
        return False
    _say_once(
        f"Warning: {origin}, line {line} looks like a header and is skipped: {cells}. "
        f"If it is a pair, put a header above it that names {data.source} and {data.target}."
    )
    return True


def _stands_out(cells: list[str], body: list[list[str]]) -> bool:
    """Whether the cells are all short names, and one is unlike the rest of its column."""
    kinds = [_kind(cell) for cell in cells]
    if len(body) < 2 or not set(kinds) <= {"name", "unspaced name", "blank"}:
        return False
    columns = ([_kind(row[n]) for row in body if n < len(row)] for n in range(len(cells)))
    return any(
        kind != "blank" and column.count(kind) < _RARE * (len(column) - column.count("blank"))
        for kind, column in zip(kinds, columns, strict=True)
    )


def _kind(cell: str) -> str:
    if not any(map(str.isalpha, cell)):
        return "number" if cell.strip() else "blank"
    ideographs = len(KANA_OR_HANZI.findall(cell))
    if len(cell.split()) > 3 or ideographs > 6 or _SENTENCE_END.search(cell):
        return "sentence"
    return "unspaced name" if ideographs else "name"


_say_once = cache(say)  # A corpus is read several times.
