"""Counts steps, sets the learning rate and ends training when the budget is spent."""

from typing import Any

import keras

from kbidir.config import Config
from kbidir.training.batches import Batches
from kbidir.training.budget import Budget, State


class Schedule(keras.callbacks.Callback):
    """Comes first among the callbacks, since the others read the state that it advances."""

    def __init__(self, config: Config, batches: Batches, budget: Budget, state: State) -> None:
        super().__init__()
        self._config, self._peak = config.training, config.learning_rate
        self._batches, self._budget, self._state = batches, budget, state

    def learning_rate(self) -> float:
        used, warmup = self._budget.fraction(ahead=0.5), self._config.warmup
        if used < warmup:
            return self._peak * used / warmup
        if self._config.schedule == "plateau":
            return self._peak * 0.5**self._state.halvings
        return self._peak * (1 - used) / (1 - warmup)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.model.optimizer.learning_rate = self.learning_rate()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        state = self._state
        state.tokens += self._batches.tokens(state.step)
        state.step += 1
        self._budget.tick()
        if state.step == 1:
            state.startup_seconds = state.seconds
        if self._budget.fraction() >= 1:
            self.model.stop_training = True
