"""Lines to sentences. A model trained on sentences would leave most of a paragraph out."""

import tensorflow as tf

from kbidir.languages import is_unspaced

_CLOSERS = r"""["'”’»」』）)]*"""
_OPENERS = r"""["'“„‘«「『《（(¿¡]*"""
# After a short capitalized word, a number or a word with no vowel, a stop may be an
# abbreviation's: "Dr.", "3.", "vs.".
_LAST_WORD = r"(?:\s[\p{Ll}'’-]*[aeiouyäöüéаеиоуыя][\p{Ll}'’-]*|\p{Lu}\p{Ll}{4,})"
# Each is an end and a beginning. A beginning always holds a letter or a digit, since the model
# would invent a sentence for a stray quotation mark.
_BOUNDARIES = (
    # A quoted question is often followed by who asked it, so only a stop ends a quotation.
    rf"""(。+(?: *[”’」』）)])*|[！？]+) *({_OPENERS} *[\p{{L}}\p{{N}}])""",
    rf"((?:[!?]|{_LAST_WORD}\.){_CLOSERS})\s+({_OPENERS}\p{{Lu}})",
    # Scripts without capitals.
    rf"([!?।؟]+|\p{{Lo}}\p{{Lo}}\.\s)\s*({_OPENERS}\p{{Lo}})",
)


def split_sentences(lines: tf.Tensor, language: str) -> tuple[tf.Tensor, tf.Tensor]:
    """The sentences [N] of lines [B], in order, and the line [N] that each came from."""
    # NUL is the one control character that a SentencePiece model cannot turn into a space.
    lines = tf.strings.regex_replace(lines, r"\x00", " ")
    for boundary in _BOUNDARIES:
        lines = tf.strings.regex_replace(lines, boundary, "\\1\n\\2")
    sentences, owners = _split(lines, "\n")
    # What is still longer than any sentence in training is cut into runs of words or characters.
    longest = 200 if is_unspaced(language) else 600
    lengths = tf.strings.length(sentences, "UTF8_CHAR")

    def cut() -> tuple[tf.Tensor, tf.Tensor]:
        most = longest // 3
        run = rf"(.{{1,{most}}}(?:$|[,;:] |[，；：、])|.{{1,{most}}} |.{{{most}}})"
        marked = tf.raw_ops.RegexReplace(input=sentences, pattern=run, rewrite="\\1\n")
        parts, within = _split(tf.where(lengths > longest, marked, sentences), "\n")
        return parts, tf.gather(owners, within)

    return tf.cond(tf.reduce_any(lengths > longest), cut, lambda: (sentences, owners))


def separator(language: str) -> str:
    """What stands between two sentences."""
    return "" if is_unspaced(language) else " "


def _split(texts: tf.Tensor, mark: str) -> tuple[tf.Tensor, tf.Tensor]:
    places, parts, _ = tf.raw_ops.StringSplit(input=texts, delimiter=mark, skip_empty=True)
    return parts, places[:, 0]
