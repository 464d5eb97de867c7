"""Bytes to lines of text."""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

from kbidir.errors import KbidirError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

# No valid text holds a lone surrogate. Marking bad bytes with one lets the lines before them out.
_BAD_BYTES = "\udcff"
codecs.register_error("kbidir.mark", lambda error: (_BAD_BYTES, error.end))  # type: ignore[attr-defined]

# Read a byte at a time, UTF-16 shows a control character beside each letter of an alphabet.
_WIDE_TEXT = re.compile("(?:[^\0-\x08][\0-\x08\x0e]){4}|(?:[^\0]\0\0\0){2}")


def decode_lines(stream: BinaryIO, name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Each line without its ending, as soon as it arrives. Only LF ends a line.

    A byte-order mark overrides `encoding`. `name` is for error messages.
    """
    for line in decode_with_endings(stream, name, encoding):
        yield line.rstrip("\r\n")


def decode_with_endings(stream: BinaryIO, name: str, encoding: str) -> Iterator[str]:
    """The same lines with their endings, for parsers that need them."""
    first = stream.readline()
    encoding = marked_encoding(first) or encoding
    chunks = itertools.chain([first], iter(stream.readline, b""))
    for number, line in enumerate(_split(chunks, encoding), 1):
        if "\0" in line and (_WIDE_TEXT.search(line) or (line == "\0" and number > 1)):
            raise KbidirError(
                f"{name}, line {number} looks like UTF-16 or UTF-32 with no byte-order mark. "
                'Save the file as UTF-8 or, for a corpus, set data.encoding, such as "utf-16-le".'
            )
        if _BAD_BYTES in line:
            raise KbidirError(
                f"{name}, line {number} is not valid {encoding}. Save the file as UTF-8 or, for a "
                'corpus, set data.encoding, such as "gbk", "shift_jis", "cp1252" or "utf-16-le".'
            )
        if number == 1 and not line.endswith("\n") and "\r" in line.rstrip("\r"):
            raise KbidirError(
                f"{name} ends its lines with CR alone (classic Mac line endings). "
                "Save it with LF or CRLF line endings."
            )
        # Files joined with `cat` keep a mark at each seam.
        if line := line.lstrip("\ufeff"):
            yield line


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark at the start of a file declares."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def _split(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Splits after decoding, because in UTF-16 the byte 0x0A is also half of other characters."""
    # Python's own utf-16 and utf-32 refuse a stream with no mark; Windows writes little-endian.
    encoding = {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(encoding, encoding)
    rest = ""
    for text in codecs.iterdecode(chunks, encoding, "kbidir.mark"):
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            yield line + "\n"
    if rest:
        yield rest
