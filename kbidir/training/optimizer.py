"""The optimizers that `training.optimizer` names."""

import keras
import tensorflow as tf

from kbidir.config import Config


def make_optimizer(config: Config) -> keras.optimizers.Optimizer:
    rate = config.learning_rate
    match config.training.optimizer:
        case "adam":
            return FusedAdam(rate, beta_2=config.training.adam_beta2, epsilon=1e-8)
        case "sgd":
            return keras.optimizers.SGD(rate)
        case "adadelta":
            return keras.optimizers.Adadelta(rate, rho=0.95, epsilon=1e-6)
        case "adagrad":
            # Keras starts the sums at 0.1, which would drown the squares of a per-token gradient.
            return keras.optimizers.Adagrad(rate, initial_accumulator_value=0.0, epsilon=1e-12)


@keras.saving.register_keras_serializable("kbidir")
class FusedAdam(keras.optimizers.Adam):
    """Keras's Adam makes about ten passes over memory; TensorFlow's kernel does the same in one."""

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.cast(learning_rate, tf.float32),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
