import pytest

from kbidir.metrics import bleu, evaluate
from kbidir.metrics.lengths import sentence_lengths


def sentence(length):
    return " ".join(f"w{number}" for number in range(length))


def buckets(hypotheses, reference, sources=None):
    [result] = evaluate([hypotheses], [reference], sources=sources, metrics=["bleu"], resamples=0)
    return result.bleu_by_length


def test_a_bucket_includes_its_upper_bound():
    lines = [sentence(length) for length in (0, 10, 11, 20, 21, 50, 51, 200)]
    counts = {bucket.label: bucket.sentences for bucket in buckets(lines, lines)}
    assert counts == {"<=10": 2, "11-20": 2, "21-30": 1, "31-40": 0, "41-50": 1, ">50": 2}


def test_a_bucket_scores_as_its_sentences_do_alone():
    reference = [sentence(length) for length in (8, 15, 9, 18)]
    hypotheses = [sentence(length) for length in (6, 19, 9, 12)]
    short, long, empty, *_ = buckets(hypotheses, reference)
    assert short.bleu == pytest.approx(bleu(hypotheses[::2], [reference[::2]], "en").value)
    assert long.bleu == pytest.approx(bleu(hypotheses[1::2], [reference[1::2]], "en").value)
    assert empty.bleu is None


def test_length_is_that_of_the_source_when_there_is_one():
    assert buckets([sentence(5)], [sentence(5)], [sentence(55)])[-1].sentences == 1


def test_length_is_in_words_or_in_chinese_characters():
    assert sentence_lengths(["Well, hello there!"]) == [3]
    assert sentence_lengths(["我喜欢猫。"]) == [5]
