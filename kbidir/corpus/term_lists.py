"""Glossaries and dictionaries: a source term and its target term on each row."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from kbidir.config import DataConfig
from kbidir.corpus.pair import Pair
from kbidir.corpus.table import read_table
from kbidir.errors import KbidirError
from kbidir.limits import MAX_TERM_CHARACTERS, MAX_TERMS

TermList = str | Path | Mapping[str, str]


def read_terms(given: TermList | None, data: DataConfig) -> dict[str, str]:
    """A file's first column is the source, unless its header names the languages."""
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
        languages = {"source": data.source, "target": data.target, "train": str(given)}
        layout = DataConfig.model_validate(languages | {"columns": (data.source, data.target)})
        yield from read_table(Path(given), layout)
