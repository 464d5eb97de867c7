"""What is measured, in terms that mean the same to every system."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Figures = dict[str, float]


@dataclass(frozen=True)
class Bench:
    """The settings of one invocation."""

    corpora: Path
    work: Path
    peer_python: Path | None
    small_run: Path | None
    scale: float


@dataclass(frozen=True)
class Corpus:
    folder: str
    source: str
    target: str
    vocabulary_size: int = 8000

    @property
    def name(self) -> str:
        return f"{self.folder}-{self.vocabulary_size}"


@dataclass(frozen=True)
class Recipe:
    """A model and its batches. `size` is one of kbidir's presets."""

    corpus: Corpus
    size: str = "small"
    backward: bool = False

    @property
    def name(self) -> str:
        return f"{self.corpus.name}-{self.size}{'-both' if self.backward else ''}"

    @property
    def tied(self) -> bool:
        return self.size == "small"

    @property
    def batch(self) -> tuple[int, str]:
        return (1200, "tokens") if self.size == "small" else (80, "sentences")


@dataclass(frozen=True)
class Translation:
    """With `forced`, the weights are random and every output has the references' mean length."""

    recipe: Recipe
    lines: int
    beam: int = 5
    penalty: float = 0.0
    forced: bool = False
    one_at_a_time: bool = False

    @property
    def name(self) -> str:
        return f"{self.recipe.name}, {self.lines} lines{', forced' if self.forced else ''}"

    @property
    def training_steps(self) -> int:
        return 1 if self.forced else 400


@dataclass(frozen=True)
class Task:
    """One way to measure one system.

    `measure(bench, workload)` also takes a precision if `has_precision`. `prepare(bench, workload)`
    builds the cached files that it needs.
    """

    name: str
    measure: Callable[..., Figures]
    prepare: Callable[[Bench, Any], object] = lambda bench, workload: None
    has_precision: bool = False


@dataclass(frozen=True)
class Job:
    task: Task
    workload: Recipe | Translation | None = None
    precision: str | None = None

    def __str__(self) -> str:
        parts = self.task.name, self.workload.name if self.workload else None, self.precision
        return ", ".join(filter(None, parts))

    @property
    def key(self) -> str:
        return f"{self.task.name} {self.precision} {self.workload}"

    def measure(self, bench: Bench) -> Figures:
        precision = [self.precision] if self.precision else []
        return self.task.measure(bench, self.workload, *precision)
