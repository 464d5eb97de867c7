"""Glossaries and dictionaries: a source term and its target term on each row."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from kbidir.config import DataConfig
from kbidir.corpus.codes import matching_names
from kbidir.corpus.columns import Sides, named_sides, sides_by_script
from kbidir.corpus.pair import Pair
from kbidir.corpus.rows import Row, read_rows
from kbidir.corpus.table import likely_delimiter, previews
from kbidir.errors import KbidirError
from kbidir.limits import MAX_TERM_CHARACTERS, MAX_TERMS

TermList = str | Path | Mapping[str, str]

_OF_TERMS = r"(?:[ _-]?(?:term|word|text|phrase|language)s?)?"
_SOURCE_LABELS = rf"(?:source|src|original){_OF_TERMS}|terms?|words?|from|原文|术语|用語"
_TARGET_LABELS = rf"(?:target|tgt|trg|translated){_OF_TERMS}|translations?|to|译文|訳文|訳語"


def read_terms(given: TermList | None, data: DataConfig) -> dict[str, str]:
    """A file's first column is the source, unless a header says otherwise."""
    terms: dict[str, str] = {}
    for pair in _rows(given, data):
        source, target = (" ".join(term.split()) for term in (pair.source, pair.target))
        where = f"{pair.origin}, {'entry' if isinstance(given, Mapping) else 'line'} {pair.line}"
        if not (source and target):
            raise KbidirError(f"{where} needs both a source term and a target term")
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS or len(terms) >= MAX_TERMS:
            raise KbidirError(
                f"{where} is past the limit of {MAX_TERMS:,} terms, "
                f"each of {MAX_TERM_CHARACTERS:,} characters"
            )
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in source + target):
            raise KbidirError(f"{where} holds a control character; remove it")
        source, target = (unicodedata.normalize("NFC", term) for term in (source, target))
        if terms.setdefault(source, target) != target:
            raise KbidirError(
                f"{where} gives {source!r} as {target!r}, but an earlier one gives "
                f"{terms[source]!r}; keep one of them"
            )
    return terms


def _rows(given: TermList | None, data: DataConfig) -> Iterator[Pair]:
    if isinstance(given, Mapping):
        for number, (source, target) in enumerate(given.items(), 1):
            yield Pair(source, target, "the terms", number)
    elif given is not None:
        yield from _read_file(Path(given), data)


def _read_file(path: Path, data: DataConfig) -> Iterator[Pair]:
    """Stricter than a corpus's table, where a guess at a header can cost only one pair of many."""
    delimiter, header, sides = _layout(path, data)
    rows = read_rows(path, "utf-8", delimiter, padded=True)
    rows = (row for row in rows if row.line > header.line and row.cells != header.cells)
    first, width = list(islice(rows, 100)), max(len(header.cells), 2)
    if not header.cells and sides_by_script([row.cells for row in first], sides, data) == (1, 0):
        raise KbidirError(
            f"{path} has {data.source} and {data.target} the other way round; swap its columns, "
            f"or name them in a header: {data.target}, {data.source}"
        )
    for line, cells in chain(first, rows):
        if len(cells) < 2 or any(map(str.strip, cells[width:])):
            raise KbidirError(
                f"{path}, line {line} has {len(cells)} column(s). Give two columns, with a tab "
                f"between them, or a header that names {data.source}, {data.target} and the others"
            )
        source, target = ((cells + [""] * width)[side] for side in sides)
        yield Pair(source, target, str(path), line)


def _layout(path: Path, data: DataConfig) -> tuple[str, Row, Sides]:
    """The delimiter, the header and the two columns. Only a title may stand above a header."""
    first_rows = previews(path, "utf-8")
    likely = likely_delimiter(path, first_rows)
    for delimiter in (likely, *first_rows):
        for row in first_rows[delimiter][:10]:
            where = f"{path}, line {row.line}"
            if sides := named_sides(row.cells, data, where) or _labelled(row.cells, data):
                return delimiter, row, sides
            if sum(bool(cell.strip()) for cell in row.cells) > 1:
                break
    return likely, Row(0, []), (0, 1)


def _labelled(names: list[str], data: DataConfig) -> Sides | None:
    """The columns under a header such as `term,translation` or `target,en`."""
    languages = (data.source, data.target)
    sources, targets = (
        [
            place
            for place, name in enumerate(names)
            if re.fullmatch(labels, name.strip(), re.IGNORECASE) or matching_names(*order, [name])
        ]
        for labels, order in ((_SOURCE_LABELS, languages), (_TARGET_LABELS, languages[::-1]))
    )
    return (sources[0], targets[0]) if sources and targets and sources[0] != targets[0] else None
