"""Trains a study's runs, a process each, so that every run starts with all the memory."""

import os
import subprocess
import sys
from pathlib import Path

from kbidir.config import Config
from kbidir.errors import KbidirError
from kbidir.messages import say
from kbidir.study.plan import Study


def train_missing(study: Study) -> None:
    """`fit` decides what a run needs. On a finished one it only checks the settings and data."""
    runs = study.runs
    for number, (folder, config) in enumerate(runs.items(), 1):
        say(f"Run {number} of {len(runs)}: {folder}")
        if status := _fit_in_a_process(config, folder):
            how = f"was ended by signal {-status}" if status < 0 else "stopped, as said above"
            raise KbidirError(f"training {folder} {how}; the same command goes on from there")


def _fit_in_a_process(config: Config, folder: Path) -> int:
    command = [sys.executable, "-P", "-m", "kbidir.study.worker"]
    # The worker must import the kbidir that is running here, installed or not.
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    worker = subprocess.Popen(
        [*command, config.model_dump_json(), str(folder)], stdin=subprocess.PIPE, env=variables
    )
    try:
        return worker.wait()
    finally:
        worker.communicate()  # closes the pipe, which asks it to stop, and lets it save
