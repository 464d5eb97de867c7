"""Files of one sentence a line. Only a line feed ends a line."""

from collections.abc import Iterable
from pathlib import Path


def read_lines(path: Path) -> list[str]:
    """The complete lines, so that a file can be read while it is being written."""
    return [line.decode() for line in path.read_bytes().split(b"\n")[:-1]]


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path
