import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbidir.metrics import evaluate


def nist(hypotheses, *references):
    [result] = evaluate([hypotheses], references, "en", metrics=["nist"], resamples=0)
    return result.scores["nist"].value


def test_a_match_is_worth_the_surprise_of_its_last_word():
    # "a" is 1 bit and "b" and "c" are 2. After "a", either is 1 bit.
    assert nist(["a b", "a c"], ["a b", "a c"]) == pytest.approx(6 / 4 + 2 / 2)


def test_output_two_thirds_as_long_as_the_reference_scores_half():
    assert nist(["a b"], ["a b c"]) == pytest.approx(math.log2(3) / 2)


def test_a_word_matches_as_often_as_one_reference_has_it():
    assert nist(["a a"], ["a b"], ["a c"]) == pytest.approx(1 / 2)


def test_the_context_zero_counts_as_none_as_in_mteval():
    assert nist(["1 b"], ["1 b"]) == pytest.approx(1)
    assert nist(["0 b"], ["0 b"]) == pytest.approx(1 + 1)


def by_definition(hypotheses, references):
    def ngrams(line, n):
        words = line.split()
        return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))

    lines = [line for reference in references for line in reference]
    corpus = sum((ngrams(line, n) for line in lines for n in range(1, 6)), Counter())
    corpus[()] = sum(len(line.split()) for line in lines)
    score = 0
    for n in range(1, 6):
        bits = total = 0
        for hypothesis, *options in zip(hypotheses, *references, strict=True):
            for ngram, count in ngrams(hypothesis, n).items():
                total += count
                if matches := min(count, max(ngrams(option, n)[ngram] for option in options)):
                    bits += matches * math.log2(corpus[ngram[:-1]] / corpus[ngram])
        score += bits / max(total, 1)
    if score == 0:
        return 0
    ratio = sum(len(line.split()) for line in hypotheses) / (corpus[()] / len(references))
    return score * 0.5 ** (math.log(min(ratio, 1), 1.5) ** 2)


line = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(line, line, line), min_size=1, max_size=5), st.integers(1, 2))
def test_array_counting_equals_the_definition(rows, reference_count):
    hypotheses, *references = zip(*rows, strict=True)
    references = references[:reference_count]
    assert nist(hypotheses, *references) == pytest.approx(by_definition(hypotheses, references))
