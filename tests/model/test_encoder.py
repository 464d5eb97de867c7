import numpy as np
import tensorflow as tf

from tests.toys import toy_batch, toy_model


def test_the_cpu_loop_equals_the_keras_lstm_that_a_gpu_would_run(monkeypatch):
    encoder = toy_model(encoder_layers=2).encoder
    source, _ = toy_batch(0)
    unrolled = encoder.call(source)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(encoder, "run_unrolled", None)
    with_keras = encoder.call(source)
    real = unrolled.is_token
    np.testing.assert_allclose(unrolled.states[real], with_keras.states[real], atol=1e-5)
    np.testing.assert_allclose(unrolled.final, with_keras.final, atol=1e-5)
