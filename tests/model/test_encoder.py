import numpy as np
import pytest
import tensorflow as tf

from tests.model.architectures import shaken
from tests.toys import toy_batch, toy_model


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_the_cpu_loop_equals_the_keras_layer_that_a_gpu_would_run(cell, monkeypatch):
    encoder = shaken(toy_model(encoder_layers=2, cell=cell)).encoder
    source, _ = toy_batch(0)
    unrolled = encoder.call(source)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(encoder, "run_unrolled", None)
    with_keras = encoder.call(source)
    real = unrolled.is_token
    np.testing.assert_allclose(unrolled.states[real], with_keras.states[real], atol=1e-5)
    np.testing.assert_allclose(unrolled.final, with_keras.final, atol=1e-5)
