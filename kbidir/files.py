"""Writes that leave either the old version or the whole new one."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from kbidir.errors import KbidirError


def partial_path(path: Path) -> Path:
    return path.with_name(f".partial-{path.name}")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write a file or folder to, which takes the place of `path` once it is whole."""
    partial = partial_path(path)
    _remove(partial)
    try:
        yield partial
        for file in partial.rglob("*") if partial.is_dir() else [partial]:
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        if path.is_dir():
            shutil.rmtree(path)
        partial.replace(path)
    except OSError as error:
        raise KbidirError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
