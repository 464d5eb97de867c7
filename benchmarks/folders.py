"""Folders under the work folder: cached ones, and ones that last for one measurement."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from benchmarks.workloads import Bench

WORK = Path(__file__).resolve().parent / "work"


def cached(folder: Path, build: Callable[[Path], object]) -> Path:
    """Call `build(folder)` unless an earlier call reached its end. Waits for one in progress."""
    marker = folder / ".complete"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not marker.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            marker.touch()
    return folder


@contextmanager
def scratch(bench: Bench) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=bench.work) as folder:
        yield Path(folder)
