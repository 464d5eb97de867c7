"""From lines to the sentences that a model is given, and from their translations back to lines.

`Translator` runs this eagerly and an export traces it. Each brings its own `translate`.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from kbidir.config import Config
from kbidir.segments.glossary import Glossary
from kbidir.segments.masks import cleaned
from kbidir.segments.sentences import split_masked, split_sentences
from kbidir.segments.spacing import detached
from kbidir.segments.spans import Parts, SpanFinder, numbered, restored
from kbidir.segments.strings import rewritten
from kbidir.segments.terms import whole
from kbidir.text import TextPipeline
from kbidir.text.span_syntax import MARKER, attaching

# The model would invent a sentence for these. It does translate a Chinese or Japanese stop.
_NO_WORDS = rf"[^\pL\pN。！？]*(?:{MARKER}|[^\PP。！？]|\pS)[^\pL\pN。！？]*"
# Favouring terms this much from the start would also move those that the model places well.
_RETRY_FAVOUR = 2
_MISSING = float("-inf")


class Translations(NamedTuple):
    """The n best of each sentence or line. Blank text has blank strings and zeros."""

    texts: tf.Tensor  # [N, n]
    scores: tf.Tensor  # [N, n], -inf where there are fewer than n
    searched: tf.Tensor  # [N], how many sentences the model was given
    details: dict[str, tf.Tensor]  # [N, n]; over a line, numbers add up and strings are joined


# Takes sentences [N] and, with a glossary, the terms [N] to favour in each.
Translate = Callable[..., Translations]


class Cut(NamedTuple):
    sentences: tf.Tensor  # [N], for the model
    passing: tf.Tensor  # [N], instead of a sentence that has no words
    lines: tf.Tensor  # [N], the line that each is in
    spans: tf.Tensor  # [M]
    keys: tf.Tensor  # [M]


class Lines(tf.Module):
    def __init__(
        self,
        source: TextPipeline,
        target: TextPipeline,
        config: Config,
        glossary: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._language, self._nbest = config.data.source, config.search.nbest
        self.spaced_source = source.is_spaced(config.data.source)
        self._spaced_target = target.is_spaced(config.data.target)
        self._between = " " if self._spaced_target else ""
        self._finder = SpanFinder(source.vocabulary) if config.search.spans else None
        self._glossary = Glossary(glossary, self._between) if glossary else None
        self._functions: Any = _Functions()

    def translate(
        self, lines: tf.Tensor, translate: Translate, details: Mapping[str, tf.DType]
    ) -> Translations:
        """`details` names those that `translate` gives."""
        if self._glossary:
            return self._with_terms(self._glossary, cleaned(lines), translate, details)
        # Run eagerly, a `cond` traces only the branch that it takes: plain text stays quick.
        lines, plain, suspect, alone = self._functions(self._cut_plain, lines)
        cut = tf.cond(suspect, lambda: self._functions(self._cut_spans, lines), lambda: plain)
        found = translate(cut.sentences)
        # Joining would be a tenth of the time for one short sentence.
        return tf.cond(
            alone & ~suspect & tf.reduce_all(found.searched > 0),
            lambda: found,
            lambda: self._joined(found, cut, tf.size(lines)),
        )

    def plain_sentences(self, lines: list[str]) -> list[str]:
        """The sentences of those lines that have no spans."""
        cuts = (self._functions(self._cut_plain, tf.constant([line])) for line in lines)
        return [s.decode() for _, cut, spans, _ in cuts if not spans for s in cut.sentences.numpy()]

    def _joined(self, sentences: Translations, cut: Cut, count: tf.Tensor) -> Translations:
        return tf.cond(
            tf.size(cut.spans) > 0,
            lambda: self._functions(self._join_spans, sentences, cut, count),
            lambda: self._functions(self._join_plain, sentences, cut, count),
        )

    def _with_terms(
        self,
        glossary: Glossary,
        lines: tf.Tensor,
        translate: Translate,
        details: Mapping[str, tf.DType],
    ) -> Translations:
        """Translates lines until no term lacks: favouring terms, then more so, then as spans.

        A span tells the model nothing of its meaning, so it is the last resort.
        """
        units, found = self._functions(glossary.find, self._functions(self._parts, lines))
        owners, count = tf.gather(units.lines, found.starts), tf.size(lines)

        def attempt(turn: tf.Tensor, due: tf.Tensor, forced: tf.Tensor, result: Any) -> Any:
            parts = self._functions(glossary.forced, units, found.where(forced))
            cut = self._functions(self._cut_parts, parts, count, due)
            favour = tf.where(turn > 0, _RETRY_FAVOUR, 1)
            terms = self._functions(glossary.listed, cut.sentences, favour)
            result = tf.nest.map_structure(
                lambda old, new: tf.tensor_scatter_nd_update(old, due[:, None], new),
                result,
                self._joined(translate(cut.sentences, terms), cut, tf.size(due)),
            )
            lacks = self._functions(glossary.lacking, units, found, result.texts) & ~forced[:, None]
            faults = tf.math.unsorted_segment_sum(tf.cast(lacks, tf.int32), owners, count) > 0
            result = result._replace(scores=tf.where(faults, _MISSING, result.scores))
            return turn + 1, tf.where(faults[:, 0])[:, 0], forced | lacks[:, 0] & (turn > 0), result

        shape = [count, self._nbest]
        blank = {name: tf.zeros(shape, dtype) for name, dtype in details.items()}
        result = Translations(tf.zeros(shape, tf.string), tf.zeros(shape), tf.zeros([count]), blank)
        loop = (
            tf.constant(0),
            tf.range(tf.size(lines, tf.int64)),
            tf.zeros_like(owners, tf.bool),
            result,
        )
        return tf.while_loop(lambda turn, due, *_: tf.size(due) > 0, attempt, loop)[3]

    def _parts(self, lines: tf.Tensor) -> Parts:
        return self._finder.parts(lines) if self._finder else whole(lines)

    def _cut_plain(self, lines: tf.Tensor) -> tuple[tf.Tensor, Cut, tf.Tensor, tf.Tensor]:
        """Also whether any line may have a span, and whether each is one sentence."""
        lines = cleaned(lines)
        sentences, owners = split_sentences(lines, self._language)
        cut = Cut(*_with_passing(sentences), owners, sentences[:0], owners[:0])
        suspect = tf.reduce_any(self._finder.suspects(lines) if self._finder else False)
        counts = tf.math.unsorted_segment_sum(tf.ones_like(owners), owners, tf.size(lines))
        return lines, cut, suspect, tf.reduce_all(tf.equal(counts, 1))

    def _cut_spans(self, lines: tf.Tensor) -> Cut:
        count = tf.size(lines)
        return self._cut_parts(self._parts(lines), count, tf.range(count, dtype=tf.int64))

    def _cut_parts(self, parts: Parts, count: tf.Tensor, due: tf.Tensor) -> Cut:
        """Cuts the lines `due`, out of `count`, in that order."""
        ranks = tf.scatter_nd(due[:, None], tf.range(tf.size(due)) + 1, [count]) - 1
        owners = tf.gather(ranks, parts.lines)
        order = tf.argsort(owners, stable=True)[tf.math.count_nonzero(owners < 0) :]
        parts = Parts(*(tf.gather(part, order) for part in parts._replace(lines=owners)))
        masked, spans = parts.masked(tf.size(due), self.spaced_source)
        sentences, owners = split_masked(masked, self._language)
        fixed = tf.gather(parts.tags_with_placeholders(tf.size(due)), owners)
        sentences, keys = numbered(sentences, fixed)
        sentences, passing = _with_passing(sentences)
        return Cut(
            rewritten(sentences, attaching(self.spaced_source)), passing, owners, spans, keys
        )

    def _join(self, sentences: Translations, cut: Cut, count: tf.Tensor) -> Translations:
        """A line's n-th best is made of each of its sentences' n-th best."""

        def by_line(values: tf.Tensor, between: str = " ") -> tf.Tensor:
            if values.dtype != tf.string:
                return tf.math.unsorted_segment_sum(values, cut.lines, count)
            rows = tf.where(tf.reduce_any(tf.not_equal(values, ""), 1))[:, 0]
            texts, lines = tf.gather(values, rows), tf.gather(cut.lines, rows)
            joined = tf.strings.unsorted_segment_join(texts, lines, count, between)
            return tf.ensure_shape(joined, [None, values.shape[1]])

        searched = by_line(sentences.searched)
        is_first = tf.equal(tf.range(sentences.scores.shape[1]), 0)
        mean = tf.math.divide_no_nan(by_line(sentences.scores), searched[:, None])
        return Translations(
            by_line(sentences.texts, self._between),
            tf.where(is_first | (searched[:, None] > 0), mean, _MISSING),
            searched,
            tf.nest.map_structure(by_line, sentences.details),
        )

    def _join_plain(self, sentences: Translations, cut: Cut, count: tf.Tensor) -> Translations:
        texts = sentences.texts + cut.passing[:, None]
        return self._join(sentences._replace(texts=texts), cut, count)

    def _join_spans(self, sentences: Translations, cut: Cut, count: tf.Tensor) -> Translations:
        texts = restored(sentences.texts + cut.passing[:, None], cut.spans, cut.keys)
        lines = self._join(sentences._replace(texts=texts), cut, count)
        return lines._replace(texts=detached(lines.texts, self._spaced_target))


def _with_passing(sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    passes = tf.strings.regex_full_match(sentences, _NO_WORDS)
    return tf.where(passes, "", sentences), tf.where(passes, tf.strings.strip(sentences), "")


class _Functions:
    """Calls methods as graphs, each traced once for any number of rows, when it is first needed."""

    def __init__(self) -> None:
        self._traced: dict[Any, Callable[..., Any]] = {}

    def __call__(self, method: Callable[..., Any], *arguments: Any) -> Any:
        if not tf.executing_eagerly():
            return method(*arguments)
        if method not in self._traced:
            signature = tf.nest.map_structure(_any_rows, arguments)
            self._traced[method] = tf.function(method, signature, autograph=False)
        return self._traced[method](*arguments)


def _any_rows(tensor: tf.Tensor) -> tf.TensorSpec:
    return tf.TensorSpec([None, *tensor.shape[1:]] if tensor.shape.rank else [], tensor.dtype)
