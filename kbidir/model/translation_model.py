"""One encoder and up to two decoders. The only place that decides sharing and direction."""

from collections.abc import Callable
from typing import Any, Self

import keras
import tensorflow as tf

from kbidir import runtime
from kbidir.config import ModelConfig, RegularizerConfig
from kbidir.model.attention import ATTENTIONS
from kbidir.model.decoder import Decoder
from kbidir.model.dropout import Dropout
from kbidir.model.embedding import Embedding
from kbidir.model.encoder import Encoded, Encoder
from kbidir.model.generator import Generator
from kbidir.model.preorderer import Preorderer
from kbidir.model.regularizer import Regularizer
from kbidir.model.targets import is_word, real_tokens, reverse_words, token_count, word_counts
from kbidir.model.training_steps import TrainingSteps


@keras.saving.register_keras_serializable("kbidir")
class TranslationModel(TrainingSteps):
    """Trains on `(source, target)` batches of ids: words, the end marker, then padding.

    `joint` says that both sides have one vocabulary. Compile it with an optimizer and no loss.
    """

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
        self._state_size = model.dense_size or model.hidden_size  # what a generator reads
        self.forward_decoder = self._decoder(None)
        self.backward_decoder = self._decoder(self.forward_decoder) if model.backward else None
        if joint and model.tie_embeddings:
            embedding = self.forward_decoder.embedding
        else:
            embedding = Embedding(source_size, model.embedding_size, dtype=policy)
        preorderer = None
        if model.preorder:
            preorderer = Preorderer(source_size)
            preorderer.trainable = False
        attends = model.attention != "none"  # only attention reads the encoder's states
        self.encoder = Encoder(
            embedding,
            model.hidden_size,
            model.encoder_layers,
            model.layer_norm and attends,
            model.cell,
            preorderer,
            model.shortcut and attends and model.embedding_size == model.hidden_size,
            dtype=policy,
        )
        self.regularizer = None
        names = ["loss", *(f"{direction}_loss" for direction in self.decoders)]
        if model.backward and regularizer.kind != "none":
            self.regularizer = Regularizer(self._state_size, regularizer, dtype=policy)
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
        tied = model.tie_embeddings and alike and model.embedding_size == self._state_size
        embedding = part("embedding", lambda: table(model.embedding_size))
        attention = part(
            "attention", lambda: ATTENTIONS[model.attention](model.hidden_size, dtype=policy)
        )
        generator = part(
            "generator",
            lambda: Generator(embedding if tied else table(self._state_size), dtype=policy),
        )
        return Decoder(
            embedding,
            attention,
            generator,
            model.decoder_layers,
            model.layer_norm,
            model.cell,
            model.dense_size,
            dtype=policy,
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
        tokens: tf.Tensor | None = None,
        first_row: tf.Tensor | int = 0,
        seed: tf.Tensor | None = None,
    ) -> dict[str, tf.Tensor]:
        """Each decoder's loss and the regularizer's distance, per target token.

        For a part of a batch, give the `tokens` to divide by, the part's `first_row` in the batch,
        and the batch's dropout `seed`.
        """
        source, target = (tf.cast(ids, tf.int32) for ids in inputs)
        tokens = tf.cast(token_count(target) if tokens is None else tokens, tf.float32)
        if not (training and self.settings.dropout):
            seed = None
        elif seed is None:
            seed = self.seeds.next()
        rows, rate = tf.shape(source)[0], self.dropout_rate()

        # Two decoders keep two cores busy. With one decoder, each core takes half of the rows.
        lanes = 2 if len(self.decoders) == 1 and runtime.one_thread_per_operation() else 1
        results = []
        for lane in range(lanes):
            span = slice(rows * lane // lanes, rows * (lane + 1) // lanes)
            dropout = None if seed is None else Dropout(rate, seed, first_row + span.start)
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

    def _memories(self, encoded: Encoded) -> dict[str, Any]:
        attentions = {
            id(decoder.attention): decoder.attention for decoder in self.decoders.values()
        }
        memories = {key: attention.call(encoded) for key, attention in attentions.items()}
        return {name: memories[id(decoder.attention)] for name, decoder in self.decoders.items()}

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
