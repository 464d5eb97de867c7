"""Prepares a training corpus as Yang 2018, section 4.1, does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from kbidir.config import Config, TextConfig
from kbidir.errors import KbidirError
from kbidir.preparation.cleaning import Cleaner
from kbidir.preparation.encoded import Rows
from kbidir.preparation.split import Split
from kbidir.preparation.tokenizing import split_words
from kbidir.text import ThesisPipeline
from kbidir.text.chinese import is_chinese
from kbidir.text.thesis.casing import Truecaser
from kbidir.text.thesis.subwords import Subwords
from kbidir.text.thesis.vocabulary import choose_tokens
from kbidir.text.thesis.words import WordSplitter

_CHUNK_PAIRS = 10_000


class _Side:
    """One language's training text. Its words wait in a file while the models are learned."""

    def __init__(self, language: str, sample: Sequence[str], path: Path) -> None:
        self.splitter = WordSplitter.choose(language, sample)
        self.takes_subwords = not is_chinese(language)
        self.truecaser: Truecaser | None = None
        self.words: Counter[str] = Counter()
        self._forms: Counter[str] = Counter()
        self._path = path
        # Detruecasing would add capitals that a lower-cased corpus does not have.
        self._cased = self.splitter.method == "moses" and any(x != x.lower() for x in sample)

    def add(self, sentences: Sequence[Sequence[str]], forms: Counter[str]) -> None:
        self._forms.update(forms)
        with self._path.open("a", encoding="utf-8") as file:
            file.writelines(" ".join(words) + "\n" for words in sentences)

    def learn_words(self) -> None:
        if self._cased:
            self.truecaser = Truecaser.from_counts(self._forms)
        self._forms.clear()
        self.words.update(chain.from_iterable(self._sentences()))

    def encode(self, pipeline: ThesisPipeline) -> Iterator[Rows]:
        # Each distinct word is encoded once.
        ids = {word: pipeline.encode_words([word]) for word in self.words}
        rows = ([index for word in words for index in ids[word]] for words in self._sentences())
        while chunk := list(islice(rows, _CHUNK_PAIRS)):
            yield chunk

    def _sentences(self) -> Iterator[list[str]]:
        with self._path.open(encoding="utf-8") as file:
            for line in file:
                yield self.truecaser.apply(line.split()) if self.truecaser else line.split()


def prepare_thesis(
    config: Config, split: Split, cleaner: Cleaner, scratch: Path
) -> tuple[ThesisPipeline, ThesisPipeline, Iterator[tuple[Rows, Rows]]]:
    """The source and target pipelines, and the cleaned training corpus in chunks of ids.

    The corpus's words wait in the empty folder `scratch` until the chunks have been read.
    """
    if config.text.source_model or config.text.target_model:
        raise KbidirError(
            'text.source_model and text.target_model need text.pipeline = "sentencepiece"'
        )
    data = config.data
    source = _Side(data.source, [pair.source for pair in split.sample], scratch / "source")
    target = _Side(data.target, [pair.target for pair in split.sample], scratch / "target")
    kept = 0
    for pairs, sides in split_words(split, (source.splitter, target.splitter), data):
        (sources, source_forms), (targets, target_forms) = sides
        sources, targets = cleaner.filter_lengths(pairs, sources, targets)
        source.add(sources, source_forms)
        target.add(targets, target_forms)
        kept += len(sources)
    cleaner.require_enough(kept)

    groups = [[source, target]] if config.joint_vocabulary else [[source], [target]]
    first, second = (pipeline for group in groups for pipeline in _learn(group, config.text))
    return first, second, zip(source.encode(first), target.encode(second), strict=True)


def _learn(sides: Sequence[_Side], text: TextConfig) -> list[ThesisPipeline]:
    """A pipeline for each of `sides`, with one set of merges and one vocabulary between them."""
    words: Counter[str] = Counter()
    for side in sides:
        side.learn_words()
        if side.takes_subwords and text.merges:
            words.update(side.words)
    shared = Subwords.learn(words, text.merges) if words else None
    subwords = {side: shared if side.takes_subwords else None for side in sides}

    tokens: Counter[str] = Counter()
    for side, model in subwords.items():
        for word, count in side.words.items():
            for token in model.split(word) if model else [word]:
                tokens[token] += count
    vocabulary = choose_tokens(tokens, text)
    return [
        ThesisPipeline(side.splitter, side.truecaser, subwords[side], vocabulary) for side in sides
    ]
