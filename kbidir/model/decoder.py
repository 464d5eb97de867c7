"""The input-feeding decoder (Yang 2018, section 3.1). Training unrolls `step`; search calls it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from kbidir.model.attention import AdditiveAttention, Memory
from kbidir.model.cell import LstmCell, LstmState
from kbidir.model.dropout import Dropout, drop
from kbidir.model.embedding import Embedding
from kbidir.model.generator import Generator
from kbidir.model.layer import Layer, project
from kbidir.model.layer_norm import LayerNorm
from kbidir.model.recurrence import Affine, Products, unroll
from kbidir.symbols import START


class DecoderState(NamedTuple):
    layers: tuple[LstmState, ...]
    attentional: tf.Tensor  # [B, H], fed to the next step


class Decoded(NamedTuple):
    states: tf.Tensor  # [T, B, H], what the regularizer compares
    dropped: tf.Tensor  # the same after dropout, which the generator reads


class Decoder(Layer):
    """Knows nothing of direction: the backward decoder is this class on the reversed target."""

    def __init__(
        self,
        embedding: Embedding,
        attention: AdditiveAttention,
        generator: Generator,
        layers: int,
        layer_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding = embedding
        self.attention = attention
        self.generator = generator
        size = attention.size
        self.cells = [LstmCell(size, size, dtype=self.dtype_policy) for _ in range(layers)]
        # The first cell's weights for the previous word, apart so that they can leave the loop.
        self.word_kernel = self.add_weight((embedding.size, 4 * size), name="word_kernel")
        self.norm = LayerNorm(size, layer_norm, dtype=self.dtype_policy)
        self.built = True

    def call(
        self,
        target: tf.Tensor,
        memory: Memory,
        start: DecoderState,
        dropout: Dropout | None = None,
    ) -> Decoded:
        """The state that predicts each token of target: [B, T], given those before it."""
        previous = tf.pad(tf.transpose(target)[:-1], [[1, 0], [0, 0]], constant_values=START)
        words = drop(self.embedding.call(previous), dropout)  # [T, B, E]
        masks = [dropout.mask(words, self.attention.size) for _ in self.cells] if dropout else []

        def step(products: Products, state: DecoderState, masks: Any) -> tuple[Any, Any]:
            state, _ = self.step(products, state, memory, masks)
            unwanted = tf.nest.map_structure(lambda _: None, state.layers)
            return state, DecoderState(unwanted, state.attentional)

        affines = self.bound(self.affines(), self.word_gates(words), memory)
        states = self.norm.call(
            unroll(step, affines, start, masks, tf.shape(target)[1]).attentional
        )
        return Decoded(states, drop(states, dropout))

    def start(self, final: Sequence[LstmState]) -> DecoderState:
        """The encoder's top layers start the cells. Any cells beyond them start from its last."""
        layers = (*final, *[final[-1]] * (len(self.cells) - len(final)))[-len(self.cells) :]
        return DecoderState(layers, tf.zeros_like(final[0].hidden))

    def word_gates(self, words: tf.Tensor) -> tf.Tensor:
        """What embedded words [T, B, E] add to the first cell's gates, its bias included."""
        return project(words, self.read(self.word_kernel), self.cells[0].affine().offset)

    def affines(self) -> dict[str, Affine]:
        """The products of a step that depend on the weights alone."""
        cells = {f"cell{index}": cell.affine() for index, cell in enumerate(self.cells)}
        return cells | {"query": self.attention.query()}

    def bound(
        self, affines: dict[str, Affine], word_gates: tf.Tensor, memory: Memory
    ) -> dict[str, Affine]:
        """All the products of a step: `affines`, given the previous words and the source."""
        first = affines["cell0"]._replace(offset=word_gates)
        return affines | {"cell0": first, "context": self.attention.context(memory)}

    def step(
        self,
        products: Products,
        state: DecoderState,
        memory: Memory,
        masks: Sequence[tf.Tensor] = (),
    ) -> tuple[DecoderState, tf.Tensor]:
        """The next state and the attention weights [B, S]. `masks` drop each cell's input."""
        inputs, layers = state.attentional, []
        for index, cell in enumerate(self.cells):
            inputs = inputs * masks[index] if masks else inputs
            layers.append(cell.step(products[f"cell{index}"], inputs, state.layers[index]))
            inputs = layers[-1].hidden
        attentional, weights = self.attention.step(products, inputs, memory)
        return DecoderState(tuple(layers), attentional), weights
