"""NIST (Doddington 2002), as mteval-v13a.pl computes it."""

import math
from collections.abc import Sequence

import numpy as np

from kbidir.metrics.metric import Array, Lines
from kbidir.metrics.tokenization import Tokenizer

ORDER = 5
# Chosen so that output two thirds as long as the references scores half.
_BREVITY = math.log(0.5) / math.log(2 / 3) ** 2


class Nist:
    """N-gram precision in which a match counts for more the more it surprises.

    Statistics: matched information per order, n-grams per order, mean reference length.
    """

    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        self.signature = f"nrefs:{len(references)}|{tokenizer.signature}|n:{ORDER}|mteval:13a"
        self._tokenizer = tokenizer
        self._references = [list(map(tokenizer, lines)) for lines in references]

    def statistics(self, hypotheses: Lines) -> Array:
        texts = [list(map(self._tokenizer, hypotheses)), *self._references]
        lengths = np.array([list(map(len, sentences)) for sentences in texts])  # [texts, N]
        counts = np.maximum(lengths[0, :, None] - np.arange(ORDER), 0)  # [N, ORDER]
        information = _matched_information(texts, lengths)  # [N, ORDER]
        return np.column_stack([information, counts, lengths[1:].mean(axis=0)])

    def value(self, totals: Sequence[float]) -> float:
        information, counts, reference_length = totals[:ORDER], totals[ORDER:-1], totals[-1]
        if counts[0] == 0:
            return 0.0
        precision = sum(bits / max(n, 1) for bits, n in zip(information, counts, strict=True))
        ratio = counts[0] / max(reference_length, counts[0])
        return precision * math.exp(_BREVITY * math.log(ratio) ** 2)


def _matched_information(texts: list[list[list[str]]], lengths: np.ndarray) -> Array:
    """The bits in the n-grams that the first text shares with the others, [N, ORDER].

    An n-gram's bits are those that its last word adds to its context, over all the references.
    Numbering the n-grams of the whole corpus at once is several times faster than counting tuples.
    """
    sentences = lengths.shape[1]
    vocabulary = {"0": 0}
    ids = [vocabulary.setdefault(w, len(vocabulary)) for t in texts for line in t for w in line]
    words = np.array(ids, dtype=np.int64)
    line_of = np.repeat(np.arange(lengths.size), lengths.ravel())
    text_of, sentence_of = np.divmod(line_of, sentences)
    line_end = np.cumsum(lengths)[line_of]
    reference_words = lengths[1:].sum()

    # One entry for each place where an n-gram starts. A single word has the empty context.
    starts = np.arange(len(words))
    contexts = np.zeros_like(words)
    context_counts = np.full(len(words), reference_words)
    information = np.zeros((sentences, ORDER))
    for order in range(ORDER):
        text, sentence = text_of[starts], sentence_of[starts]
        keys = contexts * len(vocabulary) + words[starts + order]
        _, ngrams = np.unique(keys, return_inverse=True)
        counts = np.bincount(ngrams[text > 0], minlength=len(ngrams))[ngrams]

        first, matches = _clipped_matches(ngrams * sentences + sentence, text, len(texts))
        bits = matches * np.log2(context_counts[first] / counts[first])
        information[:, order] = np.bincount(sentence[first], bits, minlength=sentences)

        if order == 0:
            # Perl takes the string "0" for false, so mteval treats that context as the empty one.
            counts[words == vocabulary["0"]] = reference_words
        longer = starts + order + 1 < line_end[starts]
        starts, contexts, context_counts = starts[longer], ngrams[longer], counts[longer]
    return information


def _clipped_matches(
    keys: np.ndarray, text: np.ndarray, texts: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each key that text 0 shares with another: an index of it, and how often it matches.

    A key matches at most as often as one of the other texts has it.
    """
    _, first, distinct = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(distinct * texts + text, minlength=len(first) * texts).reshape(-1, texts)
    matches = np.minimum(counts[:, 0], counts[:, 1:].max(axis=1))
    return first[matches > 0], matches[matches > 0]
