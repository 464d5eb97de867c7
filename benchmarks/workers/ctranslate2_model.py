"""Write a 4 + 4 x 128 Transformer with random int8 weights: `WORKER VOCABULARY FOLDER`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

from benchmarks.lines import read_lines

LAYERS, HEADS, WIDTH, INNER_WIDTH = 4, 4, 128, 512
RANDOM = np.random.default_rng(1)


def matrix(rows: int, columns: int = WIDTH) -> np.ndarray:
    return RANDOM.normal(0, 0.05, (rows, columns)).astype(np.float32)


def fill_norm(norm: Any) -> None:
    norm.gamma, norm.beta = np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)


def fill_block(block: Any, linears: list[Any], shapes: list[tuple[int, int]]) -> None:
    fill_norm(block.layer_norm)
    for linear, shape in zip(linears, shapes, strict=True):
        linear.weight, linear.bias = matrix(*shape), np.zeros(shape[0], np.float32)


def build(vocabulary: list[str]) -> TransformerSpec:
    spec = TransformerSpec.from_config(LAYERS, HEADS)
    square = (WIDTH, WIDTH)
    for stack in spec.encoder, spec.decoder:
        fill_norm(stack.layer_norm)
        for layer in stack.layer:
            attention, ffn = layer.self_attention, layer.ffn
            fill_block(attention, attention.linear, [(3 * WIDTH, WIDTH), square])
            shapes = [(INNER_WIDTH, WIDTH), (WIDTH, INNER_WIDTH)]
            fill_block(ffn, [ffn.linear_0, ffn.linear_1], shapes)
    for layer in spec.decoder.layer:
        fill_block(layer.attention, layer.attention.linear, [square, (2 * WIDTH, WIDTH), square])
    embedding = matrix(len(vocabulary))
    for table in spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection:
        table.weight = embedding
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.validate()
    spec.optimize(quantization="int8")
    return spec


if __name__ == "__main__":
    build(["<blank>", "<unk>", "<s>", "</s>", *read_lines(Path(sys.argv[1]))]).save(sys.argv[2])
