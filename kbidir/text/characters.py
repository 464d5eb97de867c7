"""The characters that are not text, which both pipelines read as spaces."""

import re

# Unicode's control characters, and its line and paragraph separators.
CONTROLS = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029]))
# U+2581 is how SentencePiece writes a space.
SPACES = "\u2581\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# The byte-order mark and the zero-width space are debris. The zero-width joiners are spelling.
INVISIBLES = "\ufeff\u200b"

_BLANKS = " " + CONTROLS + SPACES + INVISIBLES
_GAP = re.compile(f"[ {re.escape(CONTROLS + SPACES)}]+")
_INVISIBLE = re.compile(f"[{INVISIBLES}]")


def is_blank(line: str) -> bool:
    return not line.strip(_BLANKS)


def single_spaced(line: str) -> str:
    """The line's text, with one plain space for each run of spaces and control characters."""
    return _GAP.sub(" ", _INVISIBLE.sub("", line)).strip()
