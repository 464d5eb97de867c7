"""Writes that leave either the old version or the whole new one."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from kbidir.errors import KbidirError

_REMEDIES: dict[int | None, str] = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT], "; free some space and run the command again"),
    **dict.fromkeys([errno.EACCES, errno.EROFS], "; make it writable, or choose another place"),
}


def partial_path(path: Path) -> Path:
    return path.with_name(f".partial-{path.name}")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write a file or folder to, which takes the place of `path` once it is whole."""
    # In a folder of its own, which also takes whatever a library leaves beside it when killed.
    scratch = partial_path(path)
    partial = scratch / path.name
    with writing(path):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield partial
            for file in partial.rglob("*") if partial.is_dir() else [partial]:
                if file.is_file():
                    with file.open("r+b") as written:
                        os.fsync(written.fileno())
            if path.exists():
                shutil.copymode(path, partial)
            if path.is_dir() and partial.is_dir():
                path.replace(partial_path(partial))  # in one step, unlike deleting it
            partial.replace(path)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write into an error that names the file and the remedy."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        remedy = _REMEDIES.get(error.errno, "")
        raise KbidirError(f"cannot write {path}: {reason}{remedy}") from None
