"""The `-o` option: where a command's text goes."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import click

from kbidir.errors import KbidirError
from kbidir.files import replacing

FILE = click.Path(path_type=Path, dir_okay=False, allow_dash=True)
STANDARD = Path("-")

output_option = click.option(
    "-o", "--output", type=FILE, default="-", help="[default: standard output]"
)


def check_not_input(output: Path, *inputs: Path | None) -> None:
    for source in filter(None, inputs):
        given = os.fstat(0) if source == STANDARD else source.stat()
        if output != STANDARD and output.is_file() and os.path.samestat(given, output.stat()):
            raise KbidirError(f"{output} is the input too, and would be lost; choose another -o")


@contextlib.contextmanager
def opened(output: Path) -> Iterator[TextIO]:
    """A file is replaced only once the whole text is written."""
    if output == STANDARD or (output.exists() and os.path.samestat(os.fstat(1), output.stat())):
        yield sys.stdout
        return
    is_device = output.exists() and not output.is_file()
    with (
        contextlib.nullcontext(output) if is_device else replacing(output.resolve()) as path,
        path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        yield file
