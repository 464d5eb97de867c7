import random

from sacremoses import MosesTruecaser

from kbidir.text.thesis.casing import Truecaser, count_forms


def test_only_a_forced_capital_is_removed_and_it_comes_back():
    truecaser = Truecaser.from_counts(count_forms([["Then", "I", "saw", "the", "boy"]]))
    words = ["The", "boy", ".", "I", "saw"]
    assert truecaser.apply(words) == ["the", "boy", ".", "I", "saw"]
    assert truecaser.undo(truecaser.apply(words)) == words


def test_truecasing_equals_sacremoses():
    draw = random.Random(0)
    words = ["the"] * 9 + ["Paris"] * 5 + ["The", "paris", "us", "US", "US", ".", "?", "(", "7"]
    corpus = [draw.choices(words, k=8) for _ in range(300)]
    reference = MosesTruecaser()
    reference.train(corpus)
    truecaser = Truecaser.from_counts(count_forms(corpus))
    for _ in range(200):
        sentence = draw.choices([*words, "THE", "Unseen", "&quot;"], k=8)
        assert truecaser.apply(sentence) == reference.truecase(" ".join(sentence), use_known=True)
