"""The optimizers that `training.optimizer` names."""

import re
from typing import Any

import keras
import tensorflow as tf

from kbidir.config import Config, TrainingConfig

# Patterns for the names of weights.
_VECTORS = "bias|gain"
_BOOSTED = f"table|{_VECTORS}"


def weight_decay(config: TrainingConfig, steps_per_epoch: int, fine_tuning: bool) -> float:
    """Decay forgets what the text does not renew, so a long epoch needs it slower.

    In fine-tuning it would forget all that the new text lacks.
    """
    if config.weight_decay is not None:
        return config.weight_decay
    return 0.0 if fine_tuning else min(8 / steps_per_epoch**0.5, 0.7)


def make_optimizer(
    config: Config, steps_per_epoch: int, fine_tuning: bool = False
) -> keras.optimizers.Optimizer:
    rate, training = config.learning_rate, config.training
    match training.optimizer:
        case "adam":
            adam = FusedAdam(
                rate,
                training.embedding_boost,
                beta_2=training.adam_beta2,
                epsilon=1e-8,
                weight_decay=weight_decay(training, steps_per_epoch, fine_tuning) or None,
            )
            adam.exclude_from_weight_decay(var_names=[_VECTORS])
            return adam
        case "sgd":
            return keras.optimizers.SGD(rate)
        case "adadelta":
            return keras.optimizers.Adadelta(rate, rho=0.95, epsilon=1e-6)
        case "adagrad":
            # Keras starts the sums at 0.1, which would drown the squares of a per-token gradient.
            return keras.optimizers.Adagrad(rate, initial_accumulator_value=0.0, epsilon=1e-12)


@keras.saving.register_keras_serializable("kbidir")
class FusedAdam(keras.optimizers.Adam):
    """Keras's Adam makes about ten passes over memory; TensorFlow's kernel does the same in one.

    Embeddings, biases and gains get `boost` times the rate. A kernel's output sums the changes of
    a whole column, but theirs is a single weight, which can safely move faster.
    """

    def __init__(self, learning_rate: Any = 0.001, boost: float = 1.0, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.boost = boost

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"boost": self.boost}

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        boost = self.boost if re.search(_BOOSTED, variable.name) else 1.0
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(learning_rate, tf.float32) * boost,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
