"""What search needs from a model, and from a constraint on its output."""

from typing import Any, NamedTuple, Protocol

import tensorflow as tf


class Prediction(NamedTuple):
    """The log-probabilities are `logits - normalizer`. Search subtracts for its few best only."""

    logits: tf.Tensor  # [N, V], float32
    normalizer: tf.Tensor  # [N]
    attention: tf.Tensor | None  # [N, S]


class Stepper(Protocol):
    """One reading direction of a model.

    `memory` holds B encoded sentences and never changes. A state is a nest of [N, ...], a row per
    hypothesis, and `sentences` [N] says which sentence each hypothesis translates.
    """

    def start(self, memory: Any) -> Any:
        """The state before the first token, a row per sentence."""

    def step(
        self, ids: tf.Tensor, state: Any, memory: Any, sentences: tf.Tensor
    ) -> tuple[Prediction, Any]:
        """Reads the tokens `ids` [N] and predicts the next."""

    def score(self, memory: Any, sentences: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """The log-probability [N] of targets [N, T], given in this stepper's own order."""


class Constraint(Protocol):
    """Tokens among `symbols.SPANS` that a translation must have before it may end."""

    counts: tf.Tensor  # [B], how many each sentence needs

    def allowed(self, ids: tf.Tensor, sentences: tf.Tensor) -> tf.Tensor:
        """[N, len(SPANS)]: those that may follow ids [N, t]. A row has some until it may end."""
