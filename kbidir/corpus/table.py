"""TSV and CSV corpora: finding the delimiter, the header and the two columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kbidir.config import DataConfig
from kbidir.corpus.columns import Sides, fitting_columns, named_sides, score_index, unnamed_sides
from kbidir.corpus.files import format_suffix
from kbidir.corpus.headings import has_header
from kbidir.corpus.pair import Pair
from kbidir.corpus.rows import BARS, Row, preview_rows, read_rows, table_lines
from kbidir.errors import KbidirError

# Of two that fit equally well, the one that is rarer in prose wins.
_DELIMITERS = ("\t", BARS, "|", ";", ",")
_PREVIEW_LINES = 100
_HEADER_ROWS = 10  # A title and notes may stand above the header.


class _Layout(NamedTuple):
    delimiter: str
    sides: Sides
    score: int | None
    width: int
    header: list[str]
    first_line: int


def read_table(path: Path, data: DataConfig) -> Iterator[Pair]:
    delimiter, (source, target), score, width, header, first_line = _find_layout(path, data)
    padded = bool(header) and all(cell.startswith(" ") for cell in header[1:])
    origin = str(path)
    for line, cells in read_rows(path, data.encoding, delimiter, padded):
        # Exports joined with `cat` repeat their header.
        if line < first_line or cells == header:
            continue
        if any(map(str.strip, cells[width:])):
            raise KbidirError(
                f"{path}, line {line} has {len(cells)} columns where the table has {width}. "
                f"If a sentence holds {delimiter!r}, remove it or put the cell in quotation "
                "marks. If the extra column is meant, name it in the header or in data.columns."
            )
        cells += [""] * (width - len(cells))
        yield Pair(
            cells[source], cells[target], origin, line, None if score is None else cells[score]
        )


def previews(path: Path, encoding: str) -> dict[str, list[Row]]:
    """The file's first rows under each delimiter."""
    lines = list(islice(table_lines(path, encoding), _PREVIEW_LINES))
    return {delimiter: preview_rows(lines, delimiter) for delimiter in _DELIMITERS}


def likely_delimiter(path: Path, previews: dict[str, list[Row]]) -> str:
    candidates = _DELIMITERS if format_suffix(path) == ".csv" else ("\t", BARS)
    return max(candidates, key=lambda delimiter: _regularity(previews[delimiter]))


def _find_layout(path: Path, data: DataConfig) -> _Layout:
    first_rows = previews(path, data.encoding)
    for delimiter, rows in first_rows.items():
        for row in rows[:_HEADER_ROWS]:
            if sides := named_sides(row.cells, data, f"{path}, line {row.line}"):
                score = score_index(row.cells, data)
                return _Layout(delimiter, sides, score, len(row.cells), row.cells, row.line + 1)

    delimiter = likely_delimiter(path, first_rows)
    rows = [row for row in first_rows[delimiter] if not row.cells[0].startswith("sep=")]
    if not rows:
        raise KbidirError(f"{path} has no rows. Check that it is the right file.")
    width = _usual_width(rows)
    rows = [row for row in rows if len(row.cells) >= min(width, 2)]  # A title has no delimiter.
    header = rows[0].cells if has_header(rows, data, str(path)) else []
    body = [row.cells[:width] for row in (rows[1:] if header else rows) or rows]
    data = fitting_columns(body, data)
    sides = unnamed_sides(rows[0].cells, body, data, str(path))
    score = score_index(header, data)
    if score is None:
        score = score_index(data.columns, data)
    width = max(width, len(data.columns))
    return _Layout(delimiter, sides, score, width, header, rows[0].line + bool(header))


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(sorted(widths), key=widths.__getitem__, default=1)


def _regularity(rows: list[Row]) -> float:
    """The share of rows that split into the usual number of columns."""
    width = _usual_width(rows)
    return sum(len(row.cells) == width for row in rows) / len(rows) if width > 1 else 0
