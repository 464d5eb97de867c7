"""Where training runs."""

import functools

import tensorflow as tf

from kbidir import runtime
from kbidir.messages import say


def choose_strategy(dtype_policy: str) -> tf.distribute.Strategy:
    """Mirrors the model over all GPUs, or else over all logical CPU devices, and says so."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    names = ", ".join(device.name.removeprefix("/device:") for device in devices)
    cores = f" ({runtime.cores()} cores)" if devices[0].device_type == "CPU" else ""
    say(f"Training on {names}{cores} in {dtype_policy.removeprefix('mixed_')}")
    if runtime.has_unusable_gpu():
        say("Warning: TensorFlow cannot use this machine's GPU. Install kbidir[cuda] to enable it.")
    if len(devices) == 1:
        return tf.distribute.get_strategy()
    return _mirrored(*(device.name for device in devices))


@functools.cache  # a second MirroredStrategy can abort the process
def _mirrored(*devices: str) -> tf.distribute.Strategy:
    return tf.distribute.MirroredStrategy(list(devices))
