"""The model and its input, as every worker builds them."""

from collections.abc import Iterator

import keras
import tensorflow as tf

from kbidir.config import Config
from kbidir.model import TranslationModel
from kbidir.preparation import Prepared
from kbidir.training.batches import Batch, Batches
from kbidir.training.optimizer import make_optimizer


def new_model(config: Config, prepared: Prepared, policy: str) -> TranslationModel:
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


def compiled_model(
    config: Config,
    prepared: Prepared,
    batches: Batches,
    policy: str,
    strategy: tf.distribute.Strategy,
    fine_tuning: bool,
) -> TranslationModel:
    keras.utils.set_random_seed(config.training.seed)
    with strategy.scope():
        model = new_model(config, prepared, policy)
        model.compile(make_optimizer(config, batches.per_epoch, fine_tuning))
        model.accumulate = config.training.accumulate
        model.dropout_steps = config.training.dropout_epochs * batches.per_epoch
        model.optimizer.build(model.trainable_weights)
    return model


def as_dataset(
    batches: Batches, first: int, strategy: tf.distribute.Strategy
) -> tf.data.Dataset | tf.distribute.DistributedDataset:
    """The shares of this worker's replicas, from batch `first` on."""

    def of_worker(context: tf.distribute.InputContext) -> tf.data.Dataset:
        replicas = context.num_replicas_in_sync
        own = replicas // context.num_input_pipelines
        start = context.input_pipeline_id * own

        def shares() -> Iterator[Batch]:
            return batches.from_step(first, replicas, range(start, start + own))

        ids = tf.TensorSpec([None, None], tf.int32)
        dataset = tf.data.Dataset.from_generator(shares, output_signature=(ids, ids))
        # Or the workers would ask each other at every step whether their data has ended.
        endless = tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY)
        # There is nothing to tune, and closing the iterator can wait a minute for the tuner.
        options = tf.data.Options()
        options.autotune.enabled = False
        return dataset.apply(endless).prefetch(2 * own).with_options(options)

    return strategy.distribute_datasets_from_function(of_worker)
