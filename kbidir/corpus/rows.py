"""Delimited text to rows of cells."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kbidir.corpus.decoding import decode_lines
from kbidir.corpus.files import open_bytes
from kbidir.errors import KbidirError

BARS = " ||| "  # The delimiter of ASPEC and fast_align. It has no quoting.
# The csv module ends a row at a lone CR, so it gets a stand-in that no valid text holds.
_HIDDEN_CR = "\udc0d"


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, encoding: str, delimiter: str, padded: bool) -> Iterator[Row]:
    """The rows that are not blank. `padded`: a space follows each delimiter."""
    quoted = _is_quoted(table_lines(path, encoding), delimiter)
    lines = table_lines(path, encoding)
    rows = _unquote(lines, delimiter, padded, strict=True) if quoted else _split(lines, delimiter)
    try:
        yield from filter(_has_text, rows)
    except csv.Error as error:
        raise KbidirError(
            f"{path}, {error}. A cell that starts with a quotation mark must end with one, and "
            'have those inside it doubled: """Look,"" she said."'
        ) from None


def preview_rows(lines: list[str], delimiter: str) -> list[Row]:
    """A file's first rows under a delimiter that may be the wrong one, so nothing is an error."""
    quoted = _is_quoted(lines, delimiter)
    rows: list[Row] = []
    with suppress(csv.Error):
        rows.extend(
            _unquote(lines, delimiter, False, strict=False) if quoted else _split(lines, delimiter)
        )
    return list(filter(_has_text, rows))


def table_lines(path: Path, encoding: str) -> Iterator[str]:
    """Excel's "CSV (Macintosh)" still ends its rows with CR alone."""
    with open_bytes(path) as stream:
        yield from decode_lines(stream, str(path), encoding, accept_cr=True)


def _has_text(row: Row) -> bool:
    return any(map(str.strip, row.cells))


def _is_quoted(lines: Iterable[str], delimiter: str) -> bool:
    return _uses_quoting(lines) if delimiter == "\t" else delimiter != BARS


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    return (Row(number, line.split(delimiter)) for number, line in enumerate(lines, 1))


def _unquote(lines: Iterable[str], delimiter: str, padded: bool, strict: bool) -> Iterator[Row]:
    hidden = (line.replace("\r", _HIDDEN_CR) + "\n" for line in lines)
    reader = csv.reader(hidden, delimiter=delimiter, skipinitialspace=padded, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield Row(start, [cell.replace(_HIDDEN_CR, "\r") for cell in cells])
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start}: {error}") from None


def _uses_quoting(lines: Iterable[str]) -> bool:
    """Whether a TSV's quotation marks are a spreadsheet's quoting or, as in Tatoeba, its text.

    They are quoting only if the whole file obeys the rules of quoting and has a reason for it.
    """
    tab_counts: set[int] = set()
    quoted: set[str] = set()
    bare: set[str] = set()
    try:
        for cell, is_quoted in _cells(lines, tab_counts):
            if '"' in cell and not is_quoted:
                return False
            kind = "comma" if "," in cell else "text" if any(map(str.isalpha, cell)) else "number"
            (quoted if is_quoted else bare).add(kind)
            if is_quoted:
                quoted.update(mark for mark in '"\t\n' if mark in cell)
    except csv.Error:
        return False
    escapes_marks = '"' in quoted
    hides_separators = bool(quoted & {"\t", "\n"}) and len(tab_counts) > 1
    quotes_all_text = bare <= {"number"}
    quotes_commas = quoted == {"comma"} and "comma" not in bare  # Excel does, even in a TSV.
    return escapes_marks or hides_separators or quotes_all_text or quotes_commas


def _cells(lines: Iterable[str], tab_counts: set[int]) -> Iterator[tuple[str, bool]]:
    """Each cell and whether it was in quotation marks. Notes how many tabs the lines have."""
    consumed: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            if line:
                tab_counts.add(line.count("\t"))
            yield line

    for row in _unquote(recorded(), "\t", padded=False, strict=True):
        written, position = "\n".join(consumed), 0
        consumed.clear()
        for cell in row.cells:
            is_quoted = written.startswith('"', position)
            position += len(cell) + 1 + (cell.count('"') + 2 if is_quoted else 0)
            yield cell, is_quoted
