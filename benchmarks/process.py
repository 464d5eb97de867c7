"""Run one child process to its end, and measure it from outside."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.workloads import Figures

REPOSITORY = Path(__file__).resolve().parents[1]
POLL_SECONDS = 0.02
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A measurement could not be taken."""


def set_up_children() -> None:
    """Keep them on the CPU, and let SIGTERM stop the one that is running, as Ctrl-C does."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def run(
    command: Sequence[object],
    *,
    until: Callable[[], bool] = lambda: False,
    stdout: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Figures:
    """Give the command's `seconds` and peak `gigabytes`. It is stopped once `until()` holds."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as log, (stdout or Path(os.devnull)).open("wb") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            words,
            cwd=REPOSITORY,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
        )
        stopped = False
        try:
            # wait4 gives this child's own peak memory; getrusage gives the largest of all children.
            while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
                if not stopped and until():
                    stopped = True
                    os.kill(child.pid, signal.SIGKILL)
                time.sleep(POLL_SECONDS)
        except BaseException:
            child.kill()
            child.wait()
            raise
        seconds = time.perf_counter() - start
        _, status, usage = ended
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode and not stopped:
            log.seek(0)
            tail = log.read().decode(errors="replace")[-2000:]
            raise BenchmarkError(f"`{' '.join(words)}` exited with {child.returncode}:\n{tail}")
    return {"seconds": seconds, "gigabytes": usage.ru_maxrss * MAXRSS_BYTES / 1e9}


def worker(python: object, name: str) -> list[object]:
    """The command that starts a program of `benchmarks.workers`."""
    return [python, "-m", f"benchmarks.workers.{name}"]
