"""Where decoders look while they read given translations."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from kbidir.model.targets import reverse_words, word_counts
from kbidir.search.stepper import Stepper
from kbidir.symbols import START


def attention_maps(
    steppers: Mapping[str, Stepper],
    memories: Mapping[str, Any],
    sentences: tf.Tensor,
    targets: tf.Tensor,
) -> dict[str, tf.Tensor]:
    """By direction, the attention [N, T, S] that predicts each token of targets [N, T].

    Targets and maps are in reading order, with the end marker last.
    """
    maps = {}
    for name, stepper in steppers.items():
        if name == "backward":
            weights = _stepped(stepper, memories[name], sentences, reverse_words(targets))
            maps[name] = tf.reverse_sequence(weights, word_counts(targets), 1, 0)
        else:
            maps[name] = _stepped(stepper, memories[name], sentences, targets)
    return maps


def _stepped(stepper: Stepper, memory: Any, sentences: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    previous = tf.pad(targets[:, :-1], [[0, 0], [1, 0]], constant_values=START)
    steps = tf.shape(targets)[1]

    def step(time: tf.Tensor, state: Any, weights: tf.TensorArray) -> tuple[Any, ...]:
        prediction, state = stepper.step(previous[:, time], state, memory, sentences)
        return time + 1, state, weights.write(time, tf.cast(prediction.attention, tf.float32))

    state = tf.nest.map_structure(lambda part: tf.gather(part, sentences), stepper.start(memory))
    start = (0, state, tf.TensorArray(tf.float32, steps))
    *_, weights = tf.while_loop(lambda time, *_: time < steps, step, start)
    return tf.transpose(weights.stack(), [1, 0, 2])
