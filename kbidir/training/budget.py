"""How long a run may train, and how far it has come."""

import math
import time
from dataclasses import dataclass

from kbidir.config import DEFAULT_EPOCHS, DEFAULT_MIN_STEPS, TrainingConfig

# Loading the best model, tracing its search and leaving the process.
_CLOSING_SECONDS = 5.0


@dataclass
class State:
    """All that a checkpoint holds besides arrays."""

    step: int = 0
    tokens: int = 0
    seconds: float = 0.0  # of all commands on this run
    startup_seconds: float = 0.0  # of those, the ones before the first step ended
    validated_step: int = 0
    best_step: int = 0
    best_bleu: float = -1.0
    best_perplexity: float = math.inf
    last_perplexity: float = math.inf
    stalls: int = 0  # validations since either figure improved
    halvings: int = 0  # of the learning rate, under the plateau schedule
    finished_under: tuple[float, float] | None = None  # the limits in steps and seconds

    def forget_best(self) -> None:
        self.best_step = self.validated_step = self.stalls = 0
        self.best_bleu, self.best_perplexity = State.best_bleu, State.best_perplexity
        self.finished_under = None


class Budget:
    """`closing_tokens` is the work after the last step, as a number of training tokens."""

    def __init__(
        self,
        config: TrainingConfig,
        steps_per_epoch: int,
        state: State,
        started: float,
        closing_tokens: float = 0.0,
    ) -> None:
        self.steps = min(
            (config.epochs or math.inf) * steps_per_epoch, config.max_steps or math.inf
        )
        self.seconds = 60 * (config.max_minutes or math.inf)
        if self.steps == self.seconds == math.inf:
            self.steps = max(DEFAULT_EPOCHS * steps_per_epoch, DEFAULT_MIN_STEPS)
        self._state = state
        self._origin = started - state.seconds
        self._closing_tokens = closing_tokens

    def tick(self) -> None:
        """Brings the state's clock up to date."""
        self._state.seconds = time.monotonic() - self._origin

    def fraction(self, ahead: float = 0.0) -> float:
        """How much of the tightest limit is used, from 0 to 1, `ahead` steps from now."""
        state = self._state
        by_time = 0.0
        if state.step and self.seconds < math.inf:
            spent = state.seconds - state.startup_seconds
            available = self.seconds - state.startup_seconds
            closing = _CLOSING_SECONDS + self._closing_tokens * spent / state.tokens
            available -= min(closing, available / 2)
            by_time = spent * (1 + ahead / state.step) / available if available > 0 else 1.0
        return min(max((state.step + ahead) / self.steps, by_time), 1.0)

    @property
    def raised(self) -> bool:
        """Whether a finished run may now go further than it was allowed to before."""
        steps, seconds = self._state.finished_under or (0, 0)
        return (self.steps > steps or self.seconds > seconds) and self.fraction() < 1
