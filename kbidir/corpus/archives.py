"""Corpora inside a tar or zip archive."""

import errno
import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from kbidir.config import DataConfig
from kbidir.corpus.aligned import side_code
from kbidir.corpus.cache import build_once, cache_path
from kbidir.corpus.codes import matching_names
from kbidir.errors import KbidirError

# gzip and bz2 raise OSError, and zipfile RuntimeError for a password.
_DAMAGE = (
    *(OSError, EOFError, RuntimeError, UnicodeError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


def unpacked(archive: Path, member: str, data: DataConfig) -> Path:
    """The cached file or prefix of that name. An archive that has changed is unpacked again."""
    with archive.open("rb") as file:  # which fails here, by its own name, if it cannot be read
        status = os.fstat(file.fileno())
    languages = "-".join(sorted([data.source, data.target]))
    key = f"{archive.resolve()} {status.st_size} {status.st_mtime_ns} {member} {languages}"
    folder, name = cache_path("members", key, languages), PurePosixPath(member)
    return build_once(folder, lambda scratch: _extract(archive, name, data, scratch)) / name.name


def _extract(archive: Path, member: PurePosixPath, data: DataConfig, folder: Path) -> None:
    """Copies files out under their last name alone, so an archive never chooses where they go."""
    folder.mkdir()
    names, found = [], set()
    try:
        for name, open_file in _regular_files(archive):
            names.append(str(name))
            if provided := _languages_in(name, member, data):
                found |= provided
                with open_file() as packed, (folder / name.name).open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
    except _DAMAGE as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise  # the system's, such as a full disk
        raise KbidirError(
            f"{archive} is damaged or encrypted, or is not a tar or zip archive. "
            "Pack it again or, if kbidir downloaded it, check the address and delete the file."
        ) from None
    if missing := {data.source, data.target} - found:
        wanted = ([] if found else [str(member)]) + [f"{member}.{code}" for code in sorted(missing)]
        raise KbidirError(
            f"{archive} has no {' or '.join(wanted)}. "
            f"Name the corpus after '#'. Its files are: {', '.join(names[:40])}"
            + (", ..." if len(names) > 40 else "")
        )


def _languages_in(name: PurePosixPath, member: PurePosixPath, data: DataConfig) -> set[str]:
    """The languages that an archive's file provides for the member asked for."""
    if name == member:
        return {data.source, data.target}
    code = side_code(name.name, member.name) if name.parent == member.parent else None
    directions = ((data.source, data.target), (data.target, data.source))
    return {one for one, other in directions if code and matching_names(one, other, [code])}


def _regular_files(archive: Path) -> Iterator[tuple[PurePosixPath, Callable[[], Any]]]:
    """Each file's name and a way to open it. Links and devices are left out."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for entry in tar:
                if entry.isfile():
                    yield PurePosixPath(entry.name), partial(tar.extractfile, entry)
            while tar.fileobj.read(1 << 20):  # the checksum is compared only at the very end
                pass
    else:
        with zipfile.ZipFile(archive) as zipped:
            for item in zipped.infolist():
                if not item.is_dir():
                    yield PurePosixPath(item.filename), partial(zipped.open, item)
