"""RIBES (Isozaki et al. 2010), as NTT's RIBES.py 1.03.1 computes it."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from kbidir.metrics.metric import Array, Lines
from kbidir.metrics.tokenization import Tokenizer

ALPHA = 0.25  # exponent of the word precision
BETA = 0.10  # exponent of the brevity penalty


class Ribes:
    """Agreement in word order, from 0 to 1: the mean over sentences, each by its best reference.

    Statistics: the sentence's score, and 1 unless all its references are blank.
    """

    def __init__(self, references: Sequence[Lines], tokenizer: Tokenizer) -> None:
        self.signature = f"nrefs:{len(references)}|{tokenizer.signature}|alpha:{ALPHA}|beta:{BETA}"
        self._tokenizer = tokenizer
        self._references = [
            [words for words in map(tokenizer, lines) if words]
            for lines in zip(*references, strict=True)
        ]

    def statistics(self, hypotheses: Lines) -> Array:
        rows = []
        for words, references in zip(
            map(self._tokenizer, hypotheses), self._references, strict=True
        ):
            best = max((sentence_ribes(words, reference) for reference in references), default=0.0)
            rows.append([best, float(bool(references))])
        return np.array(rows)

    def value(self, totals: Sequence[float]) -> float:
        score, sentences = totals
        return score / sentences if sentences else 0.0


def sentence_ribes(hypothesis: Sequence[str], reference: Sequence[str]) -> float:
    positions = align(hypothesis, reference)
    if len(positions) >= 2:
        order = _ascending_pairs(positions) / math.comb(len(positions), 2)
    elif len(positions) == len(reference) == 1:
        order = 1.0
    else:
        return 0.0
    precision = len(positions) / len(hypothesis)
    brevity = min(1.0, math.exp(1 - len(reference) / len(hypothesis)))
    return order * precision**ALPHA * brevity**BETA


def align(hypothesis: Sequence[str], reference: Sequence[str]) -> list[int]:
    """The place in the reference of each hypothesis word that has exactly one."""
    # With a character for each word, finding an n-gram is a substring search, which runs in C.
    letters = {word: chr(code) for code, word in enumerate({*hypothesis, *reference})}
    spelled = "".join(map(letters.__getitem__, hypothesis))
    spelled_reference = "".join(map(letters.__getitem__, reference))
    places = (_place(index, spelled, spelled_reference) for index in range(len(spelled)))
    return [place for place in places if place is not None]


def _place(index: int, hypothesis: str, reference: str) -> int | None:
    """Widens the word's context, left before right, until it occurs once in each sentence."""
    for width in range(len(hypothesis)):
        in_reference = False
        for start in (index - width, index):
            end = start + width + 1
            if start < 0 or end > len(hypothesis):
                continue
            ngram = hypothesis[start:end]
            found = reference.find(ngram)
            if found < 0:
                continue
            if found == reference.rfind(ngram) and hypothesis.find(ngram) == hypothesis.rfind(
                ngram
            ):
                return found + index - start
            in_reference = True
        if not in_reference:
            break  # and no wider context can be
    return None


def _ascending_pairs(positions: list[int]) -> int:
    earlier: list[int] = []
    pairs = 0
    for position in positions:
        smaller = bisect_left(earlier, position)
        earlier.insert(smaller, position)
        pairs += smaller
    return pairs
