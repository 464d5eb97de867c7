"""What a study compares, and where its runs are."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kbidir.config import Config
from kbidir.config_file import with_search


@dataclass(frozen=True)
class Trial:
    """One variant with one seed. Trials that differ only in `[search]` have the same folder."""

    config: Config
    folder: Path


@dataclass(frozen=True)
class Sweep:
    name: str
    variant: str
    axes: dict[str, list[Any]]  # one or two search settings, and the values of each
    fixed: dict[str, Any]

    def configs(self, config: Config) -> list[Config]:
        """A config for every point. The last axis changes fastest."""
        return [
            with_search(config, self.fixed | dict(zip(self.axes, point, strict=True)))
            for point in itertools.product(*self.axes.values())
        ]


@dataclass(frozen=True)
class Study:
    name: str  # of the report's files
    title: str
    folder: Path
    variants: dict[str, list[Trial]]  # a trial per seed; the baseline comes first
    sweeps: tuple[Sweep, ...] = ()

    @property
    def baseline(self) -> str:
        return next(iter(self.variants))

    @property
    def config(self) -> Config:
        """The baseline's. Every variant has its languages and its test sets."""
        return self.variants[self.baseline][0].config

    @property
    def seeds(self) -> list[int]:
        return [trial.config.training.seed for trial in self.variants[self.baseline]]

    @property
    def runs(self) -> dict[Path, Config]:
        runs: dict[Path, Config] = {}
        for trials in zip(*self.variants.values(), strict=True):  # a whole seed, then the next
            for trial in trials:
                runs.setdefault(trial.folder, trial.config)
        return runs
