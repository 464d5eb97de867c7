"""Builds the model and its callbacks, and runs `model.fit` until the run ends."""

import keras
import tensorflow as tf

from kbidir import runtime
from kbidir.config import Config
from kbidir.corpus import Pair
from kbidir.errors import KbidirError
from kbidir.messages import say
from kbidir.metrics import bleu
from kbidir.model import TranslationModel
from kbidir.model.loading import load_model
from kbidir.preparation import Prepared
from kbidir.run import Run
from kbidir.training.annealing import Annealing
from kbidir.training.averaging import Averaging
from kbidir.training.batches import Batches
from kbidir.training.budget import Budget, State
from kbidir.training.checkpoints import Checkpoints
from kbidir.training.devices import choose_strategy
from kbidir.training.optimizer import make_optimizer
from kbidir.training.reporting import Reporting
from kbidir.training.schedule import Schedule
from kbidir.training.validation import Validation
from kbidir.translator import Translator


def train(
    config: Config,
    run: Run,
    prepared: Prepared,
    batches: Batches,
    tests: dict[str, list[Pair]],
    budget: Budget,
    state: State,
    parent: Run | None,
) -> None:
    training = config.training
    policy = runtime.dtype_policy(training.precision)
    strategy = choose_strategy(policy)
    keras.utils.set_random_seed(training.seed)
    with strategy.scope():
        model = _model(config, prepared, policy)
        model.compile(make_optimizer(config))
        model.optimizer.build(model.trainable_weights)
    say(f"The model has {model.count_params():,} weights; an epoch is {batches.per_epoch:,} steps")

    averaging = Averaging(_model(config, prepared, policy), state, training.average)
    reporting = Reporting(run, budget, state, batches.per_epoch)
    validation = Validation(config, run, prepared, batches, state, averaging, reporting)
    checkpoints = Checkpoints(run, budget, state, averaging.averaged, training.checkpoint_minutes)
    schedule = Schedule(config, batches, budget, state)
    callbacks: list[keras.callbacks.Callback] = [
        schedule,
        Annealing(budget.fraction),
        averaging,
        reporting,
        validation,
        checkpoints,
    ]
    for callback in callbacks:
        callback.set_model(model)
    if state.step:
        checkpoints.restore()
        say(f"Resuming from step {state.step}")
    else:
        if parent:
            model.set_weights(load_model(parent, policy).get_weights())
        checkpoints.save()  # so that a model never stands without a checkpoint
    run.forget_metrics_after(state.step)

    if budget.fraction() < 1 and not validation.stalled:
        dataset = as_dataset(batches, state.step, strategy.num_replicas_in_sync)
        with checkpoints.catching_signals():
            # One endless Keras epoch: the callbacks count steps and decide when to stop.
            model.fit(dataset, steps_per_epoch=2**62, callbacks=callbacks, verbose=0, shuffle=False)
    if checkpoints.interrupted:
        raise KbidirError(f"stopped and saved at step {state.step}; the same command resumes")
    if state.validated_step != state.step:
        validation.validate()
    if validation.stalled:
        say(f"Stopping early: {state.stalls} validations in a row brought no gain")
    if not run.model.exists():
        raise KbidirError("no validation had a finite result; lower training.learning_rate")
    _test(run, tests, reporting)
    state.finished_under = (budget.steps, budget.seconds)
    checkpoints.save()
    say(f"Finished. The best model, from step {state.best_step:,}, is in {run.folder}")


def _model(config: Config, prepared: Prepared, policy: str) -> TranslationModel:
    return TranslationModel(
        prepared.source.size,
        prepared.target.size,
        config.model,
        config.regularizer,
        joint=config.joint_vocabulary,
        label_smoothing=config.training.label_smoothing,
        clip_norm=config.training.clip_norm,
        seed=config.training.seed,
        dtype=policy,
    )


def as_dataset(batches: Batches, first: int, replicas: int) -> tf.data.Dataset:
    ids = tf.TensorSpec([None, None], tf.int32)
    dataset = tf.data.Dataset.from_generator(
        lambda: batches.from_step(first, replicas), output_signature=(ids, ids)
    )
    # There is nothing to tune, and closing the iterator can wait a minute for the tuner's thread.
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.prefetch(2).with_options(options)


def _test(run: Run, tests: dict[str, list[Pair]], reporting: Reporting) -> None:
    """Scores the saved model as `kbidir translate` would use it."""
    if not tests:
        return
    translator = Translator.load(run.folder)
    for name, pairs in tests.items():
        translations = translator.translate(pair.source for pair in pairs)
        score = bleu(translations, [[pair.target for pair in pairs]], translator.config.data.target)
        reporting.record(
            "test", {"corpus": name, "bleu": score.value, "signature": score.signature}
        )
        say(f"Test {name}: BLEU {score.value:.2f} ({score.signature})")
