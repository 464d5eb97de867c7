"""Raw figures, a JSON line per measurement, saved as they come."""

import json
from datetime import UTC, datetime

from benchmarks import hardware
from benchmarks.lines import read_lines
from benchmarks.workloads import Bench, Figures, Job


class Results:
    def __init__(self, bench: Bench) -> None:
        self.path = bench.work / "results.jsonl"
        self.path.touch()
        self.invocation = datetime.now(UTC).isoformat(timespec="seconds")
        self._conditions = {"hardware": hardware.describe(), "scale": bench.scale}

    def add(self, job: Job, figures: Figures) -> None:
        record = {"invocation": self.invocation, "job": job.key, "figures": figures}
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(record | self._conditions), file=file)

    def latest(self, job: Job) -> list[Figures]:
        """The repeats of the last invocation that ran `job` under the same conditions."""
        wanted = ({"job": job.key} | self._conditions).items()
        records = [x for x in map(json.loads, read_lines(self.path)) if wanted <= x.items()]
        return [x["figures"] for x in records if x["invocation"] == records[-1]["invocation"]]
