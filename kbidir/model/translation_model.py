"""One encoder and up to two decoders. The only place that decides sharing and direction."""

from collections.abc import Callable
from typing import Any, Self

import keras
import tensorflow as tf

from kbidir import runtime
from kbidir.config import ModelConfig, RegularizerConfig
from kbidir.model.attention import AdditiveAttention, Memory
from kbidir.model.decoder import Decoder
from kbidir.model.dropout import Dropout
from kbidir.model.embedding import Embedding
from kbidir.model.encoder import Encoded, Encoder
from kbidir.model.generator import Generator
from kbidir.model.regularizer import Regularizer
from kbidir.model.targets import is_word, real_tokens, reverse_words, word_counts
from kbidir.model.update import clip_and_apply, sum_over_replicas
from kbidir.symbols import PAD


@keras.saving.register_keras_serializable("kbidir")
class TranslationModel(keras.Model):
    """Trains on `(source, target)` batches of ids: words, the end marker, then padding.

    `joint` says that both sides have one vocabulary. Compile it with an optimizer and no loss.
    """

    train_function: Callable[..., Any] | None

    def __init__(
        self,
        source_size: int,
        target_size: int,
        model: ModelConfig | None = None,
        regularizer: RegularizerConfig | None = None,
        joint: bool = False,
        label_smoothing: float = 0.0,
        clip_norm: float | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.source_size, self.target_size, self.joint = source_size, target_size, joint
        self.settings = model = model or ModelConfig.model_validate({})
        self.regularizer_settings = regularizer = regularizer or RegularizerConfig()
        self.label_smoothing, self.clip_norm, self.seed = label_smoothing, clip_norm, seed
        self.seeds = keras.random.SeedGenerator(seed)

        policy = self.dtype_policy
        self.forward_decoder = self._decoder(None)
        self.backward_decoder = self._decoder(self.forward_decoder) if model.backward else None
        if joint and model.tie_embeddings:
            embedding = self.forward_decoder.embedding
        else:
            embedding = Embedding(source_size, model.embedding_size, dtype=policy)
        self.encoder = Encoder(
            embedding, model.hidden_size, model.encoder_layers, model.layer_norm, dtype=policy
        )
        self.regularizer = None
        names = ["loss", *(f"{direction}_loss" for direction in self.decoders)]
        if model.backward and regularizer.kind != "none":
            self.regularizer = Regularizer(model.hidden_size, regularizer, dtype=policy)
            names.append("distance")
        self.means = [keras.metrics.Mean(name=name) for name in names]
        self.supports_jit = False  # XLA would compile again for every batch shape
        self.built = True

    def _decoder(self, other: Decoder | None) -> Decoder:
        model, policy = self.settings, self.dtype_policy

        def part(name: str, make: Callable[[], keras.layers.Layer]) -> Any:
            return getattr(other, name) if other is not None and name in model.share else make()

        def table(size: int) -> Embedding:
            return Embedding(self.target_size, size, dtype=policy)

        # Tying a shared part to an unshared one would share both.
        alike = not model.backward or ("embedding" in model.share) == ("generator" in model.share)
        tied = model.tie_embeddings and alike and model.embedding_size == model.hidden_size
        embedding = part("embedding", lambda: table(model.embedding_size))
        attention = part("attention", lambda: AdditiveAttention(model.hidden_size, dtype=policy))
        generator = part(
            "generator",
            lambda: Generator(embedding if tied else table(model.hidden_size), dtype=policy),
        )
        return Decoder(
            embedding, attention, generator, model.decoder_layers, model.layer_norm, dtype=policy
        )

    @property
    def decoders(self) -> dict[str, Decoder]:
        both = {"forward": self.forward_decoder, "backward": self.backward_decoder}
        return {direction: decoder for direction, decoder in both.items() if decoder is not None}

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return list(self.means)

    def call(
        self,
        inputs: tuple[tf.Tensor, tf.Tensor],
        training: bool = False,
        global_tokens: tf.Tensor | None = None,
    ) -> dict[str, tf.Tensor]:
        """Each decoder's loss and the regularizer's distance, per target token.

        With several replicas, give the number of tokens in all their batches. Each result's mean
        over the replicas is then the global value.
        """
        source, target = (tf.cast(ids, tf.int32) for ids in inputs)
        tokens = tf.cast(_tokens(target), tf.float32)
        if global_tokens is not None:
            replicas = tf.distribute.get_strategy().num_replicas_in_sync
            tokens = tf.cast(global_tokens, tf.float32) / replicas
        seed = self.seeds.next() if training and self.settings.dropout else None
        rows = tf.shape(source)[0]
        first = (
            tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32) * rows
        )

        # Two decoders keep two cores busy. With one decoder, each core takes half of the rows.
        lanes = 2 if len(self.decoders) == 1 and runtime.one_thread_per_operation() else 1
        results = []
        for lane in range(lanes):
            span = slice(rows * lane // lanes, rows * (lane + 1) // lanes)
            dropout = (
                None if seed is None else Dropout(self.settings.dropout, seed, first + span.start)
            )
            results.append(self._losses_of(source[span], target[span], dropout, tokens))
        return tf.nest.map_structure(lambda *parts: tf.add_n(parts), *results)

    def _losses_of(
        self, source: tf.Tensor, target: tf.Tensor, dropout: Dropout | None, tokens: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        encoded = self.encoder.call(source, dropout)
        memories = self._memories(encoded)
        states, results = {}, {}
        for direction, decoder in self.decoders.items():
            ordered = reverse_words(target) if direction == "backward" else target
            decoded = decoder.call(
                ordered, memories[direction], decoder.start(encoded.final), dropout
            )
            states[direction] = decoded.states
            real_states, real_targets, _ = real_tokens(decoded.dropped, ordered)
            total = decoder.generator.cross_entropy(real_states, real_targets, self.label_smoothing)
            results[f"{direction}_loss"] = total / tokens
        if self.regularizer is not None:
            backward = tf.reverse_sequence(states["backward"], word_counts(target), 0, 1)
            words = tf.transpose(is_word(target))
            results["distance"] = self.regularizer(states["forward"], backward, words, tokens)
        return results

    def _memories(self, encoded: Encoded) -> dict[str, Memory]:
        attentions = {
            id(decoder.attention): decoder.attention for decoder in self.decoders.values()
        }
        memories = {key: attention.call(encoded) for key, attention in attentions.items()}
        return {name: memories[id(decoder.attention)] for name, decoder in self.decoders.items()}

    def _measure(self, data: Any, training: bool) -> dict[str, tf.Tensor]:
        # Summed before the call: replicas take turns at a sum, and they share the list of losses.
        tokens = sum_over_replicas(_tokens(data[1]))
        results = self(tuple(data), training=training, global_tokens=tokens)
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

    def get_config(self) -> dict[str, Any]:
        return {
            "source_size": self.source_size,
            "target_size": self.target_size,
            "model": self.settings.model_dump(mode="json"),
            "regularizer": self.regularizer_settings.model_dump(mode="json"),
            "joint": self.joint,
            "label_smoothing": self.label_smoothing,
            "clip_norm": self.clip_norm,
            "seed": self.seed,
            "dtype": self.dtype_policy.name,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        sections: dict[str, Any] = {
            "model": ModelConfig.model_validate(config["model"]),
            "regularizer": RegularizerConfig.model_validate(config["regularizer"]),
        }
        return cls(**config | sections)


def _tokens(target: tf.Tensor) -> tf.Tensor:
    return tf.math.count_nonzero(tf.not_equal(target, PAD), dtype=tf.int32)
