import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import lib_ter

from kbidir.metrics.edits import Levenshtein, ter_edits

words = st.lists(st.sampled_from("abcd"), max_size=14)


def test_a_moved_phrase_is_one_edit():
    assert ter_edits(list("defabc"), list("abcdef")) == 1


@settings(derandomize=True, deadline=None)
@given(words, words)
def test_the_bit_parallel_distance_equals_a_full_table(hypothesis, reference):
    assert Levenshtein(reference)(hypothesis) == lib_ter.BeamEditDistance(reference)(hypothesis)[0]


@pytest.mark.parametrize("band", [2, 25])
def test_edits_equal_sacrebleus_even_when_its_band_misses_the_best_path(monkeypatch, band):
    monkeypatch.setattr(lib_ter, "_BEAM_WIDTH", band)
    choices = random.Random(0).choices
    for _ in range(100):
        hypothesis, reference = (choices("abcdef", k=k) for k in choices(range(8, 16), k=2))
        expected, _ = lib_ter.translation_edit_rate(hypothesis, reference)
        assert ter_edits(hypothesis, reference) == expected


def test_the_search_gives_up_where_sacrebleus_does():
    hypothesis, reference = list("a" * 12 + "b" * 12), list("b" * 12 + "a" * 12)
    assert (
        ter_edits(hypothesis, reference) == lib_ter.translation_edit_rate(hypothesis, reference)[0]
    )
