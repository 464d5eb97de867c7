"""One-language files: plain text, or WMT's SGML."""

import re
from collections.abc import Iterator
from pathlib import Path

from kbidir.corpus.decoding import decode_lines
from kbidir.corpus.files import format_suffix, open_bytes
from kbidir.errors import KbidirError

_SEGMENT_START = re.compile(r"<seg(?:\s[^>]*)?>", re.IGNORECASE)
_SEGMENT = re.compile(_SEGMENT_START.pattern + "(.*?)</seg>", re.IGNORECASE)


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """A file's lines, or a `.sgm` file's segments. The file may be compressed."""
    with open_bytes(path) as stream:
        lines = decode_lines(stream, str(path), encoding)
        yield from _segments(lines, path) if format_suffix(path) in (".sgm", ".sgml") else lines


def _segments(lines: Iterator[str], path: Path) -> Iterator[str]:
    """WMT's files hold bare `&` and `<`, so no XML parser reads them."""
    count = 0
    for number, line in enumerate(lines, 1):
        segments = _SEGMENT.findall(line)
        if len(segments) != len(_SEGMENT_START.findall(line)):
            raise KbidirError(
                f"{path}, line {number}: <seg> has no </seg>. Put each segment whole on one line."
            )
        count += len(segments)
        yield from segments
    if not count:
        raise KbidirError(f"{path} has no <seg> elements. If it is plain text, rename it.")
