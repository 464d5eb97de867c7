import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbidir.metrics import evaluate
from kbidir.metrics.ribes import align, sentence_ribes


def ribes(hypotheses, *references):
    [result] = evaluate([hypotheses], references, "en", metrics=["ribes"], resamples=0)
    return result.scores["ribes"].value


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("abcd", "abcd", 1),
        ("dcba", "abcd", 0),
        ("cdab", "abcd", 2 / 6),
        ("abxy", "abcd", 0.5**0.25),
        ("ab", "abcd", math.exp(-1) ** 0.1),
        ("ax", "ab", 0),
        ("ax", "a", 0.5**0.25),
        ("", "ab", 0),
    ],
)
def test_the_score_is_word_order_times_precision_times_brevity(hypothesis, reference, expected):
    assert sentence_ribes(hypothesis, reference) == pytest.approx(expected)


def test_a_repeated_word_is_placed_by_its_neighbours():
    assert align(["the", "dog", "bit", "the", "man"], ["the", "man", "bit", "the", "dog"]) == [
        3,
        4,
        2,
        3,
        1,
    ]


def test_each_sentence_takes_its_best_reference():
    assert ribes(["a b", "c d"], ["a b", "d c"], ["b a", "c d"]) == 1


def test_a_sentence_with_no_reference_is_left_out_of_the_mean():
    assert ribes(["a b", "c d", "e f"], ["a b", "", "f e"]) == 0.5


def place_by_trying_every_context(index, hypothesis, reference):
    def occurrences(ngram, words):
        return [i for i in range(len(words)) if words[i : i + len(ngram)] == ngram]

    spans = [(start, index) for start in range(index + 1)]
    spans += [(index, end) for end in range(index + 1, len(hypothesis))]
    for start, end in sorted(spans, key=lambda span: (span[1] - span[0], span[0])):
        ngram = hypothesis[start : end + 1]
        if len(occurrences(ngram, hypothesis)) == len(occurrences(ngram, reference)) == 1:
            return occurrences(ngram, reference)[0] + index - start
    return None


words = st.lists(st.sampled_from(["a", "b", "ab"]), max_size=12)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(words, words)
def test_alignment_equals_an_exhaustive_search(hypothesis, reference):
    places = [
        place_by_trying_every_context(index, hypothesis, reference)
        for index in range(len(hypothesis))
    ]
    assert align(hypothesis, reference) == [place for place in places if place is not None]
    assert 0 <= sentence_ribes(hypothesis, reference) <= 1
