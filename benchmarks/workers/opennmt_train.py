"""OpenNMT-py's own training command, logging progress as kbidir does: `WORKER METRICS FLAG...`."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from onmt.bin.train import main
from onmt.trainer import Trainer


def log_steps(metrics: Path) -> None:
    # OpenNMT-py's log rounds the time to whole seconds, too coarse for a short measurement.
    train_step = Trainer._gradient_accumulation

    def logged_step(trainer: Trainer, batches: Any, scale: Any, total: Any, report: Any) -> None:
        step = trainer.optim.training_step
        train_step(trainer, batches, scale, total, report)
        event = {"step": step, "seconds": time.perf_counter(), "tokens": total.n_words}
        with metrics.open("a") as file:
            print(json.dumps({"event": "train", **event}), file=file)

    Trainer._gradient_accumulation = logged_step


if __name__ == "__main__":
    log_steps(Path(sys.argv.pop(1)))
    main()
