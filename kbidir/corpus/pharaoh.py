"""Word alignments in Pharaoh format: a line for each pair, such as `0-0 2-1`."""

import re
from collections.abc import Iterator
from pathlib import Path

from kbidir.corpus.lines import read_lines
from kbidir.errors import KbidirError

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def read_links(path: Path) -> Iterator[list[tuple[int, int]]]:
    """Each line's (source word, target word) links, in order. A blank line has none."""
    for number, line in enumerate(read_lines(path), 1):
        links = []
        for item in line.split():
            if not (link := _LINK.fullmatch(item)):
                raise KbidirError(
                    f"{path}, line {number}: {item[:40]!r} is not a link. Write 2-0 to link "
                    "source word 2 to target word 0, with spaces between links."
                )
            links.append((int(link[1]), int(link[2])))
        yield sorted(links)
