"""Public files, downloaded once. Whatever has its final name in the cache is complete."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from kbidir.errors import KbidirError

_TIMEOUT_SECONDS = 30


def cache_path(kind: str, key: str, name: str) -> Path:
    """Where the cache keeps `name`, apart from things of that name with another `key`."""
    root = Path(os.environ.get("KBIDIR_CACHE") or user_cache_path("kbidir")).expanduser()
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return root.absolute() / kind / digest / (re.sub(r"[^\w.-]", "_", name).strip(".") or "file")


def build_once(path: Path, build: Callable[[Path], None]) -> Path:
    """Unless `path` exists, has `build` make the file or folder aside, then moves it there."""
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                for abandoned in path.parent.glob("partial-*"):
                    shutil.rmtree(abandoned)
                with tempfile.TemporaryDirectory(prefix="partial-", dir=path.parent) as scratch:
                    build(Path(scratch, path.name))
                    Path(scratch, path.name).replace(path)
    except OSError as error:
        raise KbidirError(
            f"Cannot write {path}: {error}. Free some space, or set KBIDIR_CACHE to another folder."
        ) from None
    return path


def download(url: str) -> Path:
    try:
        path = cache_path("downloads", url, urlsplit(url).path.rpartition("/")[2])
    except ValueError as error:
        raise KbidirError(f"{url} is not an address ({error}). Correct it.") from None

    def fetch(partial: Path) -> None:
        try:
            _fetch(url, partial)
        except (OSError, HTTPException, ValueError) as error:
            raise KbidirError(
                f"Cannot download {url} ({error}). "
                f"Try again, or fetch it another way and save it as {path}"
            ) from None

    return build_once(path, fetch)


def _fetch(url: str, path: Path) -> None:
    request = Request(url, headers={"User-Agent": "kbidir"})
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
        with tqdm.wrapattr(response, "read", response.length, desc=path.name, disable=None) as body:
            shutil.copyfileobj(body, file)
        if response.length:
            raise HTTPException(f"the connection closed {response.length:,} bytes early")
        file.flush()
        os.fsync(file.fileno())
