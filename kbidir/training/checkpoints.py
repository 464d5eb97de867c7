"""Saves and restores everything that the next step depends on."""

import contextlib
import dataclasses
import signal
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

import keras
import numpy as np

from kbidir.errors import KbidirError
from kbidir.model import TranslationModel
from kbidir.run import Run
from kbidir.training.budget import Budget, State


class Checkpoints(keras.callbacks.Callback):
    """Saves after each validation, every few minutes, and when asked to stop. Comes last."""

    def __init__(
        self, run: Run, budget: Budget, state: State, averaged: TranslationModel, minutes: float
    ) -> None:
        super().__init__()
        self._run, self._budget, self._state, self._averaged = run, budget, state, averaged
        self._interval = 60 * minutes
        self._saved_at = state.seconds
        self._asked_to_stop = False
        self.interrupted = False

    def _variables(self) -> dict[str, keras.Variable]:
        groups = {
            "model": [*self.model.weights, self.model.seeds.state],
            "optimizer": self.model.optimizer.variables,
            "average": self._averaged.trainable_weights,
        }
        return {f"{name}{n}": v for name, group in groups.items() for n, v in enumerate(group)}

    def restore(self) -> None:
        variables = self._variables()
        for name, array in self._run.arrays():
            variables[name].assign(array)

    def save(self) -> None:
        variables = self._variables()  # copied one at a time, as they are checked and written
        if not all(np.isfinite(variable.numpy()).all() for variable in variables.values()):
            raise KbidirError(
                f"the weights are not finite at step {self._state.step} and were not saved; "
                "fit into a new folder with a lower training.learning_rate"
            )
        self._budget.tick()
        self._run.write_checkpoint(dataclasses.asdict(self._state), variables)
        self._saved_at = self._state.seconds

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        state = self._state
        if self._asked_to_stop:
            self.interrupted = self.model.stop_training = True
        due = state.seconds - self._saved_at >= self._interval
        if self.interrupted or due or state.validated_step == state.step:
            self.save()

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM stop after the current step. A second one stops at once."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()

        def restore_handlers() -> None:
            for number, handler in previous.items():
                signal.signal(number, handler)

        def ask_to_stop(number: int, frame: FrameType | None) -> None:
            self._asked_to_stop = True
            restore_handlers()

        previous = {number: signal.signal(number, ask_to_stop) for number in signals}
        try:
            yield
        finally:
            restore_handlers()
