"""NIST (Doddington 2002), as mteval-v13a.pl computes it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from kbidir.metrics.metric import Array, Lines
from kbidir.metrics.tokenization import Tokenizer

ORDER = 5
# Chosen so that output two thirds as long as the references scores half.
_BREVITY = math.log(0.5) / math.log(2 / 3) ** 2

Ngram = tuple[str, ...]


class Nist:
    """N-gram precision in which a match counts for more the more it surprises.

    Statistics: matched information per order, n-grams per order, mean reference length.
    """

    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        self.signature = f"nrefs:{len(references)}|{tokenizer.signature}|n:{ORDER}|mteval:13a"
        self._tokenizer = tokenizer
        self._corpus_counts: Counter[Ngram] = Counter()
        self._limits: list[Counter[Ngram]] = []  # how often each n-gram can match in a sentence
        self._lengths: list[float] = []
        for lines in zip(*references, strict=True):
            sentences = [tokenizer(line) for line in lines]
            ngrams = [list(_ngrams(words)) for words in sentences]
            self._corpus_counts.update(chain.from_iterable(ngrams))
            limit = Counter(ngrams[0])
            for other in ngrams[1:]:
                limit |= Counter(other)
            self._limits.append(limit)
            length = sum(map(len, sentences))
            self._corpus_counts[()] += length  # the context of a single word
            self._lengths.append(length / len(references))

    def statistics(self, hypotheses: Lines) -> Array:
        rows = []
        for line, limit, length in zip(hypotheses, self._limits, self._lengths, strict=True):
            words = self._tokenizer(line)
            information = [0.0] * ORDER
            for ngram, count in Counter(filter(limit.__contains__, _ngrams(words))).items():
                information[len(ngram) - 1] += min(count, limit[ngram]) * self._information(ngram)
            counts = [max(len(words) - order, 0) for order in range(ORDER)]
            rows.append([*information, *counts, length])
        return np.array(rows)

    def value(self, totals: Sequence[float]) -> float:
        information, counts, reference_length = totals[:ORDER], totals[ORDER:-1], totals[-1]
        if counts[0] == 0:
            return 0.0
        precision = sum(bits / max(n, 1) for bits, n in zip(information, counts, strict=True))
        ratio = counts[0] / max(reference_length, counts[0])
        return precision * math.exp(_BREVITY * math.log(ratio) ** 2)

    def _information(self, ngram: Ngram) -> float:
        """The bits that the last word adds to those before it, over all the references."""
        # Perl takes the string "0" for false, so mteval treats that context as no context.
        context = () if ngram[:-1] == ("0",) else ngram[:-1]
        return math.log2(self._corpus_counts[context] / self._corpus_counts[ngram])


def _ngrams(words: list[str]) -> Iterator[Ngram]:
    shifted = [words[start:] for start in range(ORDER)]
    return chain.from_iterable(zip(*shifted[:n], strict=False) for n in range(1, ORDER + 1))
