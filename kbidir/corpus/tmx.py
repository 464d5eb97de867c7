"""Translation memories in TMX."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from kbidir.config import DataConfig
from kbidir.corpus.codes import matching_names
from kbidir.corpus.files import open_bytes
from kbidir.corpus.pair import Pair
from kbidir.errors import KbidirError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# These hold the original document's formatting codes (RTF, HTML), not its words.
_NATIVE_CODES = {"bpt", "ept", "it", "ph", "ut"}

# XML cannot hold NUL, so it can mark where a placeholder, perhaps a line break, stood.
_GAP_BETWEEN_WORDS = re.compile(r"(?<=[^\s\0\u3000-\uffef])\0+(?=[^\W\u3000-\uffef])")


def read_tmx(path: Path, data: DataConfig) -> Iterator[Pair]:
    """A pair for each unit that has either language. The file declares its own encoding."""
    origin = str(path)
    languages: set[str] = set()
    has_both = False
    for line, variants in _units(path):
        languages.update(code for code, _ in variants)
        source = _side(variants, data.source, data.target, f"{origin}, line {line}")
        target = _side(variants, data.target, data.source, f"{origin}, line {line}")
        has_both = has_both or (source is not None and target is not None)
        if source is not None or target is not None:
            yield Pair(source or "", target or "", origin, line)
    if not has_both:
        raise KbidirError(
            f"{path} has no unit with both {data.source} and {data.target}; its languages are: "
            f"{', '.join(sorted(languages)) or 'none'}. Check data.source and data.target."
        )


def _units(path: Path) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each unit's line, and its variants as (language, text)."""
    with open_bytes(path) as stream:
        try:
            for _, unit in etree.iterparse(stream, tag="{*}tu", resolve_entities="internal"):
                variants = [
                    (variant.get(_XML_LANG) or variant.get("lang", ""), _words(segment))
                    for variant in unit.iterchildren("{*}tuv")
                    for segment in variant.iterchildren("{*}seg")
                ]
                yield unit.sourceline, variants
                # Forget finished units, or the tree grows as large as the file.
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise KbidirError(
                f"{path}, line {error.lineno or 1} is not well-formed XML: {error.msg}. Mend it, "
                "check the encoding that its first line declares, or export it again."
            ) from None


def _side(variants: list[tuple[str, str]], language: str, other: str, where: str) -> str | None:
    found = matching_names(language, other, [code for code, _ in variants])
    if len({code.lower() for code in found}) > 1:
        raise KbidirError(
            f"{where}: {' and '.join(found)} each match '{language}'. "
            "Give the exact code in data.source or data.target."
        )
    return next((text for code, text in variants if code in found), None)


def _words(segment: Any) -> str:
    text = _marked_text(segment)
    return _GAP_BETWEEN_WORDS.sub(" ", text).replace("\0", "") if "\0" in text else text


def _marked_text(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):  # Comments are children too.
            name = etree.QName(child).localname
            if name not in _NATIVE_CODES:
                parts.append(_marked_text(child))
            elif name == "ph":
                parts.append("\0")
        parts.append(child.tail or "")
    return "".join(parts)
