"""Raises the regularizer's weight during training (Yang 2018, section 3.3)."""

from collections.abc import Callable
from typing import Any

import keras


class Annealing(keras.callbacks.Callback):
    """Takes the weight from 0 to `regularizer.weight`, as the model's regularizer settings say.

    It rises by `ramp_per_step` with each update, or else until `ramp_fraction` of the run is over.
    `progress` gives the part of the run that is over. By default that is counted in the epochs and
    steps given to `fit`.
    """

    def __init__(self, progress: Callable[[], float] | None = None) -> None:
        super().__init__()
        self._progress = progress or self._progress_in_steps

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        regularizer = self.model.regularizer
        if regularizer is None:
            return
        settings = regularizer.settings
        if settings.ramp_per_step:
            weight = settings.ramp_per_step * self._updates()
        else:
            weight = settings.weight * self._progress() / settings.ramp_fraction
        regularizer.weight.assign(min(weight, settings.weight))

    def _progress_in_steps(self) -> float:
        if not self.params["steps"]:
            raise ValueError("the run's length is unknown: give steps_per_epoch, or ramp_per_step")
        return self._updates() / (self.params["epochs"] * self.params["steps"])

    def _updates(self) -> int:
        return int(keras.ops.convert_to_numpy(self.model.optimizer.iterations))
