import random
from collections import Counter
from itertools import pairwise

import pytest

from kbidir.text.thesis.subwords import Subwords


def algorithm_1(counts, merges):
    """Each word's symbols after merging the most frequent pair `merges` times."""
    words = {word: " " + " ".join(word + "$") + " " for word in counts}
    for _ in range(merges):
        pairs = Counter()
        for word, symbols in words.items():
            for pair in pairwise(symbols.split()):
                pairs[pair] += counts[word]
        [((left, right), _)] = pairs.most_common(1)
        words = {w: s.replace(f" {left} {right} ", f" {left}{right} ") for w, s in words.items()}
    return {word: symbols.replace("$", "").split() for word, symbols in words.items()}


@pytest.mark.parametrize("merges", [1, 5, 20])
def test_the_merges_are_those_of_algorithm_1(merges):
    draw = random.Random(0)
    # Large random counts leave no ties, and no letter repeats within a word.
    counts = Counter(
        {"".join(draw.sample("abcde1-", 4)): draw.randrange(1, 10**5) for _ in range(150)}
    )
    subwords = Subwords.learn(counts, merges)
    for word, symbols in algorithm_1(counts, merges).items():
        assert subwords.split(word) == [piece + "@@" for piece in symbols[:-1]] + symbols[-1:]


def test_joining_undoes_splitting_even_of_unseen_characters():
    subwords = Subwords.learn(Counter(lower=5, newest=6), 8000)
    words = ["lowest", "😀", "né😀w", "@"]
    assert subwords.join(token for word in words for token in subwords.split(word)) == words


def test_an_unfinished_word_loses_its_mark():
    assert Subwords.join(["a", "lo@@", "w@@"]) == ["a", "low"]
