import keras
import numpy as np
import pytest
import tensorflow as tf

from kbidir import Config
from kbidir.training.optimizer import make_optimizer

START = np.array([1e-3, -2.0])


def optimizer_for(name, weight):
    data = {"source": "a", "target": "b", "train": "x"}
    optimizer = make_optimizer(Config(data=data, training={"optimizer": name}))
    optimizer.build([weight])
    return optimizer


@pytest.mark.parametrize(
    ("name", "move"),
    [
        ("adam", 0.004 * np.sign(START)),
        ("sgd", START),
        ("adadelta", START * np.sqrt(1e-6 / (0.05 * START**2 + 1e-6))),
        ("adagrad", 0.01 * np.sign(START)),
    ],
)
def test_a_first_step_is_the_published_formulas(name, move):
    weight = keras.Variable([0.0, 0.0])
    optimizer_for(name, weight).apply([tf.constant(START, tf.float32)], [weight])
    np.testing.assert_allclose(-weight.numpy(), move, rtol=5e-3)


@pytest.mark.parametrize("name", ["adam", "sgd", "adadelta", "adagrad"])
def test_the_variables_that_a_checkpoint_saves_are_the_whole_state(name):
    def step(optimizer, weight):
        optimizer.apply([tf.cos(weight.value)], [weight])

    weights = [keras.Variable(START, dtype="float32") for _ in range(2)]
    first, second = (optimizer_for(name, weight) for weight in weights)
    for _ in range(3):
        step(first, weights[0])
    weights[1].assign(weights[0])
    second.set_weights([variable.numpy() for variable in first.variables])
    step(first, weights[0])
    step(second, weights[1])
    np.testing.assert_array_equal(*weights)
