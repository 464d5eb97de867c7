import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbidir.text import ThesisPipeline
from kbidir.text.offsets import character_offsets, membership, spellings, split_words
from kbidir.text.piece_models import learn_pieces
from kbidir.text.thesis.words import WordSplitter


def covered(pipeline, line):
    [tokens] = spellings(pipeline, [line], pipeline.encode([line]))
    return [line[start:stop] for start, stop in character_offsets(tokens, line)]


@pytest.mark.parametrize(
    "tokens, words, expected",
    [
        (["un", "seen", "cat", "."], ["Unseen", "cat."], [[0], [0], [1], [1]]),
        (["", "我们", "好"], list("我们好"), [[0, 1], [0, 1], [2]]),
        (["我", *"\ufffd" * 6, "好"], list("我龘靐好"), [[0], *[[1]] * 3, *[[2]] * 3, [3]]),
        (["a", "\ufffd", "b"], ["a", "unknown", "b"], [[0], [1], [2]]),
        (['"', "caf\u00e9", '"', "x"], ["„cafe\u0301“", "x"], [[0], [0], [0], [1]]),
        ([], [], []),
    ],
)
def test_tokens_find_their_words_though_the_spelling_has_changed(tokens, words, expected):
    assert [np.flatnonzero(row).tolist() for row in membership(tokens, words)] == expected


def test_only_unsegmented_chinese_and_japanese_are_cut_into_characters():
    assert split_words(["我们很好 。"], "zh") == [list("我们很好。")]
    assert split_words(["好。"], "zh") == [["好", "。"]]
    assert split_words(["私 は 学生 です"], "ja") == [["私", "は", "学生", "です"]]
    assert split_words(["Hello", ""], "en") == [["Hello"], []]


def test_offsets_give_neighbouring_unknown_words_as_they_were_written():
    pipeline = ThesisPipeline(WordSplitter("en", "moses"), None, None, ["the"])
    found = covered(pipeline, " the  Straße “Ab extraordinary” isn't")
    assert found == ["the", "Straße", "“", "Ab", "extraordinary", "”", "isn", "'t"]


def test_each_byte_of_a_character_has_that_characters_offsets():
    found = covered(learn_pieces({"en": ["the cat"] * 9}, 400), "the\t龘 cat")
    assert found == ["the", "", "龘", "龘", "龘", "cat"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("aAß \ufffd", max_size=3)), st.text("aAß 好"))
def test_offsets_are_in_order_and_inside_the_line_whatever_the_tokens(tokens, line):
    offsets = character_offsets(tokens, line)
    assert len(offsets) == len(tokens)
    assert all(0 <= start <= stop <= len(line) for start, stop in offsets)
    assert [start for start, _ in offsets] == sorted(start for start, _ in offsets)
