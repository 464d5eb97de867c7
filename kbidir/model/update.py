"""From each replica's gradients to one update."""

from collections.abc import Sequence
from typing import Any
from unittest import mock

import keras
import tensorflow as tf


def sum_over_replicas(values: Any) -> Any:
    if not tf.distribute.has_strategy():
        return values
    return tf.distribute.get_replica_context().all_reduce("SUM", values)


def clip_and_apply(
    optimizer: keras.optimizers.Optimizer,
    gradients: Sequence[tf.Tensor],
    weights: Sequence[keras.Variable],
    clip_norm: float | None,
) -> tf.Tensor:
    """Applies the gradients unless one is not finite, and says whether it did.

    The norm is that of the replicas' sum. Keras would clip each share before it sums them.
    """
    gradients = sum_over_replicas([tf.convert_to_tensor(gradient) for gradient in gradients])
    norm = tf.linalg.global_norm(gradients)
    finite = tf.math.is_finite(norm)
    if clip_norm is not None:
        scale = clip_norm / tf.maximum(norm, clip_norm)
        gradients = [gradient * scale for gradient in gradients]

    def apply(gradients: list[tf.Tensor]) -> None:
        optimizer.apply(gradients, weights)

    # Applying synchronizes the replicas, which cannot happen inside one replica's `cond`.
    def across_replicas(strategy: tf.distribute.Strategy, finite: Any, gradients: Any) -> None:
        def apply_on_each() -> None:
            strategy.extended.call_for_each_replica(apply, args=(gradients,))

        # Keras would sum the gradients a second time, and has no switch for that.
        with mock.patch.object(optimizer, "_all_reduce_sum_gradients", list):
            tf.cond(strategy.experimental_local_results(finite)[0], apply_on_each, lambda: None)

    tf.distribute.get_replica_context().merge_call(across_replicas, args=(finite, gradients))
    return finite
