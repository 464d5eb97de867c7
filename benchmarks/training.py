"""Time a training command from the progress that it logs."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.lines import read_lines
from benchmarks.process import BenchmarkError, run
from benchmarks.workloads import Bench, Figures

WARM_UP_SECONDS = 5
STEADY_SECONDS = 12
ENDLESS_STEPS = 100_000


def read_events(metrics: Path, kind: str) -> list[dict[str, Any]]:
    events = map(json.loads, read_lines(metrics)) if metrics.exists() else ()
    return [event for event in events if event["event"] == kind]


def time_training(
    bench: Bench,
    command: Sequence[object],
    metrics: Path,
    environment: Mapping[str, str] | None = None,
) -> Figures:
    """Run `command` until `metrics` shows enough steady training, then stop it."""

    def steady_state() -> Figures:
        steps = read_events(metrics, "train")
        warm = [
            x for x in steps if x["seconds"] - steps[0]["seconds"] > WARM_UP_SECONDS * bench.scale
        ]
        if not warm:
            return {}
        seconds, tokens, count = (warm[-1][x] - warm[0][x] for x in ("seconds", "tokens", "step"))
        if seconds < STEADY_SECONDS * bench.scale:
            return {}
        return {"tokens_a_second": tokens / seconds, "tokens_a_step": tokens / count}

    first_step: Figures = {}
    start = time.perf_counter()

    def done() -> bool:
        if not first_step and read_events(metrics, "train"):
            first_step["first_step_seconds"] = time.perf_counter() - start
        return bool(steady_state())

    process = run(command, until=done, environment=environment)
    if not (speed := steady_state()):
        raise BenchmarkError(f"training ended before {metrics.name} showed a steady state")
    return process | speed | first_step
