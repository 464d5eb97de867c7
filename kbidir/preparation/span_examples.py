"""Teaches where spans go: from those in the corpus, and from made-up ones in copied pairs."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, product

import re2

from kbidir.config import Config
from kbidir.corpus import Pair
from kbidir.symbols import MARKERS, SPANS
from kbidir.text import TextPipeline
from kbidir.text import span_syntax as syntax
from kbidir.text.offsets import Span, word_places

Edit = tuple[int, int, str]  # a place in a line, and what stands there instead

_LEXICON_WORDS = 100_000  # on the source side of the pairs that the lexicon is learned from
_LEAST_DICE = 0.3
_LAST_MARKS = re.compile(r"\W*$")


class _Side:
    def __init__(self, pipeline: TextPipeline, language: str) -> None:
        self._pipeline, self._spaced = pipeline, pipeline.is_spaced(language)
        self._rules = [(re2.compile(old), new) for old, new in syntax.attaching(self._spaced)]

    def words(self, lines: Sequence[str]) -> list[list[Span]]:
        return word_places(self._pipeline, lines, self._spaced)

    def edited(self, line: str, edits: Sequence[Edit]) -> str:
        for start, stop, text in sorted(edits, reverse=True):
            line = line[:start] + text + line[stop:]
        for pattern, replacement in self._rules:
            line = pattern.sub(replacement, line)
        return line


class SpanExamples:
    def __init__(
        self, source: TextPipeline, target: TextPipeline, sample: Sequence[Pair], config: Config
    ) -> None:
        self._sides = _Side(source, config.data.source), _Side(target, config.data.target)
        self._share = config.text.span_examples
        self._random = random.Random(0)  # the prepared data must not depend on training.seed
        self._span = re2.compile(syntax.SPAN)
        self._kinds = [(kind, re2.compile(pattern)) for kind, pattern in syntax.KIND_PATTERNS]
        words_a_pair = sum(map(len, source.encode([p.source for p in sample[:100]]))) / 100
        self._lexicon = self._learn_lexicon(sample[: int(_LEXICON_WORDS / max(words_a_pair, 1))])

    def marked(self, pair: Pair) -> Pair:
        """The pair with markers for its spans, if the target has every one of them."""
        if not self._span.search(pair.source):
            return pair
        found = [(match, self._kind(match.group())) for match in self._span.finditer(pair.source)]
        found = [(match, kind) for match, kind in found if kind != syntax.TEXT]
        markers = self._markers([kind for _, kind in found])
        target = pair.target
        edits = [(*match.span(), marker) for (match, _), marker in zip(found, markers, strict=True)]
        for start, stop, marker in sorted(edits, key=lambda edit: edit[0] - edit[1]):
            if pair.source[start:stop] not in target:
                return pair
            target = target.replace(pair.source[start:stop], marker, 1)
        return self._edited(pair._replace(target=target), edits, []) if edits else pair

    def made_up(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Copies of some pairs, with markers instead of words, around words or beside them."""
        drawn = [pair for pair in pairs if self._random.random() < self._share]
        drawn = [pair for pair in drawn if not re.search(syntax.MARKER, pair.source)]
        copies = map(self._copy, drawn, *self._words(drawn))
        return [copy for copy in copies if copy]

    def _copy(self, pair: Pair, sources: list[Span], targets: list[Span]) -> Pair | None:
        links = self._links(pair, sources, targets)[: self._random.choice([1, 1, 2, 2, 3, 4])]
        links.sort()
        ways = self._random.choices(
            ["instead", "around", "before", "after"], [12, 6, 1, 1], k=len(links)
        )
        if self._random.random() < 0.1:
            ends = [_LAST_MARKS.search(line) for line in (pair.source, pair.target)]
            links.append(tuple((end.start(), end.start()) for end in ends if end))
            ways.append("after")
        kinds = [
            [syntax.OPENING, syntax.CLOSING]
            if way == "around"
            else self._random.choices([syntax.WORD, syntax.ORDERED], [5, 1])
            for way in ways
        ]
        markers = iter(self._markers(list(chain(*kinds))))
        edits: tuple[list[Edit], list[Edit]] = [], []
        for link, way, own in zip(links, ways, kinds, strict=True):
            first, *second = (next(markers) for _ in own)
            for side, (start, stop) in zip(edits, link, strict=True):
                side += {
                    "instead": [(start, stop, first)],
                    "around": [(start, start, first), (stop, stop, "".join(second))],
                    "before": [(start, start, first)],
                    "after": [(stop, stop, first)],
                }[way]
        return self._edited(pair, *edits) if links else None

    def _links(
        self, pair: Pair, sources: list[Span], targets: list[Span]
    ) -> list[tuple[Span, ...]]:
        """Words that translate each other and occur once, in random order, rare ones first."""
        source_words, target_words = _once(pair.source, sources), _once(pair.target, targets)
        links = {}
        for word, place in source_words.items():
            translation, count = self._lexicon.get(word, (word, 1))
            if translation in target_words:
                rank = self._random.expovariate(1) * count**0.5
                links[target_words[translation]] = rank, place
        return [(links[target][1], target) for target in sorted(links, key=links.__getitem__)]

    def _learn_lexicon(self, pairs: Sequence[Pair]) -> dict[str, tuple[str, int]]:
        """Source word -> the target word that it most keeps company with, and its own count."""
        source_counts: Counter[str] = Counter()
        target_counts: Counter[str] = Counter()
        together: Counter[tuple[str, str]] = Counter()
        for pair, *places in zip(pairs, *self._words(pairs), strict=True):
            sources, targets = map(_once, (pair.source, pair.target), places)
            source_counts.update(sources.keys())
            target_counts.update(targets.keys())
            together.update(product(sources, targets))
        dice = [
            (2 * count / (source_counts[source] + target_counts[target]), source, target)
            for (source, target), count in together.items()
            if count > 2
        ]
        lexicon, taken = {}, set()
        for score, source, target in sorted(dice, reverse=True):
            if score >= _LEAST_DICE and source not in lexicon and target not in taken:
                lexicon[source] = target, source_counts[source]
                taken.add(target)
        return lexicon

    def _words(self, pairs: Sequence[Pair]) -> list[list[list[Span]]]:
        lines = [pair.source for pair in pairs], [pair.target for pair in pairs]
        return [side.words(own) for side, own in zip(self._sides, lines, strict=True)]

    def _kind(self, span: str) -> int:
        return next((kind for kind, pattern in self._kinds if pattern.fullmatch(span)), syntax.WORD)

    def _markers(self, kinds: Sequence[int]) -> list[str]:
        """In turn, as in translation. Some pairs start further on, so that every id is learned."""
        start = self._random.choice([0, self._random.randrange(15)])
        turns: Counter[range] = Counter()
        markers = []
        for ids in map(syntax.IDS.__getitem__, kinds):
            markers.append(MARKERS[SPANS.index(ids[(start + turns[ids]) % len(ids)])])
            turns[ids] += 1
        return markers

    def _edited(self, pair: Pair, source: Sequence[Edit], target: Sequence[Edit]) -> Pair:
        return pair._replace(
            source=self._sides[0].edited(pair.source, source),
            target=self._sides[1].edited(pair.target, target),
        )


def _once(line: str, places: Sequence[Span]) -> dict[str, Span]:
    words = [line[start:stop].lower() for start, stop in places]
    counts = Counter(words)
    return {word: place for word, place in zip(words, places, strict=True) if counts[word] == 1}
