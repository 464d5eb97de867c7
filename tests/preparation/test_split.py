import io

from kbidir.preparation import split
from kbidir.preparation.cleaning import Cleaner


def test_pairs_set_aside_leave_training_and_are_not_counted_as_dropped(bench, pairs):
    prepared = bench.prepare(pairs, data={"valid_size": 7})
    assert len(prepared.valid) == 7
    assert sorted(bench.text(prepared, prepared.train) + prepared.valid_text) == sorted(pairs)
    assert prepared.dropped == {}


def test_a_small_corpus_gives_up_a_twentieth_at_most(bench, pairs):
    assert len(bench.prepare(pairs).valid) == 10
    assert len(bench.prepare(pairs[:11]).valid) == 1


def test_copies_of_a_pair_set_aside_are_dropped(bench, pairs):
    prepared = bench.prepare(pairs * 3, data={"valid_size": 5})
    assert len(set(prepared.valid_text)) == 5
    assert set(prepared.valid_text).isdisjoint(bench.text(prepared, prepared.train))
    assert prepared.dropped == {"also in validation": 10}


def test_the_choice_does_not_depend_on_the_order_of_the_corpus(bench, pairs):
    assert bench.prepare(pairs).valid_text == bench.prepare(pairs[::-1]).valid_text


def test_wildly_unequal_pairs_are_not_set_aside(bench, pairs):
    unequal = [("cat", target * 5) for _, target in pairs]
    assert set(bench.prepare(pairs + unequal).valid_text) <= set(pairs)


def test_the_sample_is_bounded_and_covers_the_whole_corpus(bench, pairs, monkeypatch):
    monkeypatch.setattr(split, "SAMPLE_PAIRS", 40)
    data = bench.config(pairs, data={"valid_size": 5}).data
    lines = [pair.line for pair in split.Split(data, Cleaner(data, io.StringIO())).sample]
    assert len(lines) == 40
    assert {(line - 1) // 50 for line in lines} == {0, 1, 2, 3}
