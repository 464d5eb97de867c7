"""Token ids to vectors."""

from typing import Any

import keras
import tensorflow as tf

from kbidir.model.layer import Layer


class Embedding(Layer):
    """Rows start at unit length, which suits a tied generator, and are scaled up for the cell."""

    def __init__(self, vocabulary_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        spread = keras.initializers.RandomNormal(stddev=size**-0.5)
        self.table = self.add_weight((vocabulary_size, size), spread, name="table")
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        # Gathering from the variable itself would make every later read of it a copy.
        rows = tf.gather(tf.convert_to_tensor(self.table.value), ids)
        return tf.cast(rows * self.size**0.5, self.compute_dtype)
