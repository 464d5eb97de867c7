"""`Translator`'s search between graph tokenizers: what a SavedModel holds."""

from typing import Any

import tensorflow as tf

from kbidir.export.graph_text import GraphPieces, GraphTokens
from kbidir.limits import MAX_LINE_CHARACTERS
from kbidir.segments.sentences import separator
from kbidir.symbols import END, PAD
from kbidir.text import SentencePiecePipeline
from kbidir.translator import BATCHES_AT_ONCE, Translator


def serving_module(translator: Translator) -> tuple[tf.Module, dict[str, object]]:
    """A module that tracks only the weights that the search reads, and its signatures."""
    module = tf.Module()
    raw = isinstance(translator.source, SentencePiecePipeline)
    in_graph: Any = GraphPieces if raw else GraphTokens
    module.source = in_graph(translator.source, "source")
    module.target = in_graph(translator.target, "target")
    name = "text" if raw else "tokens"

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name)], autograph=False)
    def serve(lines: tf.Tensor) -> dict[str, tf.Tensor]:
        count = tf.size(lines, tf.int64)
        too_long = f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters"
        lengths = tf.strings.length(lines, "UTF8_CHAR")
        tf.debugging.assert_less_equal(lengths, MAX_LINE_CHARACTERS, too_long)
        sentences, owners = translator.split(lines) if raw else (lines, tf.range(count))
        rows = module.source.encode(sentences)
        has_words = rows.row_lengths() > 0
        rows, owners = tf.ragged.boolean_mask(rows, has_words), tf.boolean_mask(owners, has_words)
        texts, scores = _translate(translator, module.target, rows)
        between = separator(translator.config.data.target) if raw else " "
        return {
            "translation": tf.strings.unsorted_segment_join(texts, owners, count, between),
            "score": tf.math.unsorted_segment_mean(scores, owners, count),
        }

    module.serve = serve
    module.weights = list(serve.get_concrete_function().variables)
    return module, {"serving_default" if raw else "pretokenized": serve}


def _translate(
    translator: Translator, target: GraphPieces | GraphTokens, rows: tf.RaggedTensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each row's best text and its score. Rows are searched in batches of similar length."""
    size, count = translator.config.search.batch_size, tf.cast(rows.nrows(), tf.int32)
    order = tf.argsort(rows.row_lengths(), direction="DESCENDING", stable=True)
    marked = tf.concat([rows, tf.fill([count, 1], END)], 1)

    def lane(indices: tf.Tensor) -> list[tf.Tensor]:
        """The rows' ids end to end, their lengths, and their scores."""

        def body(start: tf.Tensor, done: list[tf.Tensor]) -> tuple[Any, ...]:
            batch = tf.gather(marked, indices[start : start + size])
            ranked = translator.search(batch.to_tensor(PAD))
            best = tf.RaggedTensor.from_tensor(ranked.ids[:, 0], padding=PAD)
            new = (best.values, best.row_lengths(), ranked.scores[:, 0])
            return start + size, [tf.concat(parts, 0) for parts in zip(done, new, strict=True)]

        return tf.while_loop(
            lambda start, _: start < tf.size(indices),
            body,
            (0, [tf.zeros([0], dtype) for dtype in (tf.int32, tf.int64, tf.float32)]),
            shape_invariants=(tf.TensorShape([]), [tf.TensorShape([None])] * 3),
            parallel_iterations=1,
        )[1]

    # The loops run side by side, like `Translator`'s batches. A tokenizer in them would stop that.
    shares = [order[first::BATCHES_AT_ONCE] for first in range(BATCHES_AT_ONCE)]
    ids, lengths, scores = (tf.concat(parts, 0) for parts in zip(*map(lane, shares), strict=True))
    texts = target.decode(tf.RaggedTensor.from_row_lengths(ids, lengths))
    places = tf.math.invert_permutation(tf.concat(shares, 0))
    return tf.gather(texts, places), tf.gather(scores, places)
