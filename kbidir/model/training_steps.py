"""What `keras.Model.fit` runs for a batch, on one device or several."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from kbidir.model.targets import token_count
from kbidir.model.update import clip_and_apply, sum_over_replicas


class TrainingSteps(keras.Model):
    """The base of `TranslationModel`. Every loss is a mean over the tokens of all replicas."""

    train_function: Callable[..., Any] | None

    def _measure(self, data: Any, training: bool) -> dict[str, tf.Tensor]:
        # Summed before the call: replicas take turns at a sum, and they share the list of losses.
        tokens = sum_over_replicas(token_count(data[1]))
        replica = tf.distribute.get_replica_context()
        results = self(
            tuple(data),
            training=training,
            tokens=tokens / replica.num_replicas_in_sync,
            first_row=tf.cast(replica.replica_id_in_sync_group, tf.int32) * tf.shape(data[0])[0],
        )
        entropies = [results[f"{direction}_loss"] for direction in self.decoders]
        return results | {"loss": tf.add_n(entropies + self.losses), "tokens": tokens}

    def _record(self, results: dict[str, tf.Tensor], counts: tf.Tensor) -> dict[str, tf.Tensor]:
        weight = tf.where(counts, tf.cast(results["tokens"], tf.float32), 0.0)
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        values = sum_over_replicas(tf.stack([results[mean.name] for mean in self.means])) / replicas
        for index, mean in enumerate(self.means):
            mean.update_state(tf.where(counts, values[index], 0.0), weight)
        return {mean.name: mean.result() for mean in self.means}

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        weights = self.trainable_weights
        with tf.GradientTape() as tape:
            results = self._measure(data, training=True)
            share = results["loss"] / tf.distribute.get_strategy().num_replicas_in_sync
        gradients = tape.gradient(share, [weight.value for weight in weights])
        applied = clip_and_apply(self.optimizer, gradients, weights, self.clip_norm)
        return self._record(results, applied)

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._record(self._measure(data, training=False), tf.constant(True))

    def make_train_function(self, force: bool = False) -> None:
        """Takes the batch inside the graph, which is then traced once and not for each shape."""
        if self.train_function is not None and not force:
            return
        strategy = self.distribute_strategy
        if not self.optimizer.built:
            with strategy.scope():
                self.optimizer.build(self.trainable_weights)

        def steps(iterator: Any) -> dict[str, tf.Tensor]:
            for _ in range(self.steps_per_execution):
                logs = strategy.run(self.train_step, args=(next(iterator),))
            return strategy.experimental_local_results(logs)[0]

        self.train_function = steps if self.run_eagerly else tf.function(steps, autograph=False)
