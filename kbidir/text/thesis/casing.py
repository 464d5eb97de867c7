"""Moses truecasing: a sentence's first word takes the case that it has in mid-sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self


def count_forms(sentences: Iterable[Sequence[str]]) -> Counter[str]:
    """How often each spelling occurs where its position does not force a capital."""
    truecaser, _ = _moses()
    return Counter(
        form for words in sentences for _, form, _ in truecaser.learn_truecase_weights(words)
    )


class Truecaser:
    """`forms` are the known spellings, the most frequent first."""

    def __init__(self, forms: Sequence[str]) -> None:
        self.forms = forms
        self._known = frozenset(forms)
        self._best = {form.lower(): form for form in reversed(forms)}

    @classmethod
    def from_counts(cls, counts: Counter[str]) -> Self:
        return cls([form for form, _ in counts.most_common()])

    def apply(self, words: Iterable[str]) -> list[str]:
        # The result of sacremoses's `truecase`, without its search for XML around every word.
        rules, _ = _moses()
        cased = []
        starts_sentence = True
        for word in words:
            if starts_sentence or word not in self._known:
                word = self._best.get(word.lower(), word)
            cased.append(word)
            if word not in rules.DELAYED_SENT_START:
                starts_sentence = word in rules.SENT_END
        return cased

    def undo(self, words: Iterable[str]) -> list[str]:
        _, detruecaser = _moses()
        return detruecaser.detruecase(" ".join(words))


@cache
def _moses() -> tuple[Any, Any]:
    from sacremoses import MosesDetruecaser, MosesTruecaser

    return MosesTruecaser(), MosesDetruecaser()
