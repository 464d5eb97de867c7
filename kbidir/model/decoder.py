"""The decoder (Yang 2018, section 3.1). Training unrolls `step`; search calls it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from kbidir.model.attention import Attention
from kbidir.model.cell import CELLS, CellState
from kbidir.model.dense import Dense
from kbidir.model.dropout import Dropout, drop
from kbidir.model.embedding import Embedding
from kbidir.model.generator import Generator
from kbidir.model.layer import Layer, project
from kbidir.model.layer_norm import LayerNorm
from kbidir.model.recurrence import Affine, Products, unroll
from kbidir.symbols import START


class DecoderState(NamedTuple):
    layers: tuple[CellState, ...]
    output: tf.Tensor  # [B, H]: the attentional state, or else the top cell's output


class Decoded(NamedTuple):
    states: tf.Tensor  # [T, B, H or the dense layer's size], what the regularizer compares
    dropped: tf.Tensor  # the same after dropout, which the generator reads


class Decoder(Layer):
    """Knows nothing of direction: the backward decoder is this class on the reversed target."""

    def __init__(
        self,
        embedding: Embedding,
        attention: Attention,
        generator: Generator,
        layers: int,
        layer_norm: bool = False,
        cell: str = "lstm",
        dense_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding = embedding
        self.attention = attention
        self.generator = generator
        size, policy = attention.size, self.dtype_policy
        self._widths = [attention.fed_size] + [size] * (layers - 1)
        self.cells = [CELLS[cell](width, size, dtype=policy) for width in self._widths]
        # The first cell's weights for the previous word, apart so that they can leave the loop.
        gates = self.cells[0].bias.shape[0]
        self.word_kernel = self.add_weight((embedding.size, gates), name="word_kernel")
        self.dense = Dense(size, dense_size, dtype=policy) if dense_size else None
        self.norm = LayerNorm(dense_size or size, layer_norm, dtype=policy)
        self.built = True

    def call(
        self,
        target: tf.Tensor,
        memory: Any,
        start: DecoderState,
        dropout: Dropout | None = None,
    ) -> Decoded:
        """The state that predicts each token of target: [B, T], given those before it."""
        previous = tf.pad(tf.transpose(target)[:-1], [[1, 0], [0, 0]], constant_values=START)
        words = drop(self.embedding.call(previous), dropout)  # [T, B, E]
        masks = [dropout.mask(words, width) for width in self._widths] if dropout else []

        def step(products: Products, state: DecoderState, masks: Any) -> tuple[Any, Any]:
            state, _ = self.step(products, state, memory, masks)
            unwanted = tf.nest.map_structure(lambda _: None, state.layers)
            return state, DecoderState(unwanted, state.output)

        affines = self.bound(self.affines(), self.word_gates(words), memory)
        states = self.readout(unroll(step, affines, start, masks, tf.shape(target)[1]).output)
        return Decoded(states, drop(states, dropout))

    def readout(self, outputs: tf.Tensor) -> tf.Tensor:
        """What the generator reads, for the outputs [..., H] of steps."""
        return self.norm.call(outputs if self.dense is None else self.dense.call(outputs))

    def start(self, final: Sequence[CellState]) -> DecoderState:
        """The encoder's top layers start the cells. Any cells beyond them start from its last."""
        layers = (*final, *[final[-1]] * (len(self.cells) - len(final)))[-len(self.cells) :]
        return DecoderState(layers, self.attention.start(layers[-1].hidden))

    def word_gates(self, words: tf.Tensor) -> tf.Tensor:
        """What embedded words [T, B, E] add to the first cell's gates, its bias included."""
        return project(words, self.read(self.word_kernel), self.read(self.cells[0].bias))

    def affines(self) -> dict[str, Affine]:
        """The products of a step that depend on the weights alone."""
        cells = [cell.affines(f"cell{index}") for index, cell in enumerate(self.cells)]
        return {name: own[name] for own in [*cells, self.attention.affines()] for name in own}

    def bound(
        self, affines: dict[str, Affine], word_gates: tf.Tensor, memory: Any
    ) -> dict[str, Affine]:
        """All the products of a step: `affines`, given the previous words and the source."""
        first = affines["cell0"]._replace(offset=word_gates)
        return affines | {"cell0": first} | self.attention.bound(memory)

    def step(
        self,
        products: Products,
        state: DecoderState,
        memory: Any,
        masks: Sequence[tf.Tensor] = (),
    ) -> tuple[DecoderState, tf.Tensor | None]:
        """The next state and the attention weights [B, S]. `masks` drop each cell's input."""
        layers: list[CellState] = []

        def cells(inputs: tf.Tensor) -> tf.Tensor:
            for index, cell in enumerate(self.cells):
                inputs = inputs * masks[index] if masks else inputs
                layers.append(cell.step(products, f"cell{index}", inputs, state.layers[index]))
                inputs = layers[-1].hidden
            return inputs

        output, weights = self.attention.step(products, state.output, memory, cells)
        return DecoderState(tuple(layers), output), weights
