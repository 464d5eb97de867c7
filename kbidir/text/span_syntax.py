"""What a protected span looks like, in RE2's syntax. Preparation and the graph both go by this."""

from kbidir.symbols import CLOSING_TAGS, MARKERS, OPENING_TAGS, ORDERED_SPANS, SPANS, WORD_SPANS

# The kinds of span.
TEXT = 0
WORD = 1  # stands where a word would: a link, a number, a named placeholder, a term
ORDERED = 2  # the same, but it may not change places with another: %s, {}, a tag with no partner
EMOJI = 3
OPENING = 4
CLOSING = 5
BLOCK = 6  # a tag such as <p> or <br>, which no sentence crosses

# The ids that a span may have, by its kind.
IDS = {
    **dict.fromkeys([WORD, EMOJI], WORD_SPANS),
    **dict.fromkeys([ORDERED, BLOCK], ORDERED_SPANS),
    OPENING: OPENING_TAGS,
    CLOSING: CLOSING_TAGS,
}

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

TAG_NAME = r"\w[\w:.-]*"
_ATTRIBUTES = r"""(?: +[\w:@.-]+(?: *= *(?:"[^"]*"|'[^']*'|[^ <>]+))?)* *"""
_TAG = rf"</?{TAG_NAME}{_ATTRIBUTES}/?>|<!--.*?-->|<[!?][A-Za-z][^<>]*>"
_BLOCK_NAMES = (
    "p|br|hr|div|h[1-6]|[uod]l|li|d[td]|table|t(?:head|body|foot|[rdh])|caption|blockquote|pre"
    "|section|article|header|footer|nav|html|head|title|body|option"
)

_ADDRESS_CHARACTER = r"[\w~#$%&*+/=@|^\x{c0}-\x{1fff}-]"
# Chinese and Japanese run straight on after a link, so it takes them only where a name is due.
_ADDRESS_PART = (
    rf"(?:wiki/|=)[{UNSPACED_SCRIPTS}\p{{Hangul}}]+|{_ADDRESS_CHARACTER}"
    r"|\([^ ()<>]*\)|\[[\w:]*\]|\{\{?\w*\}\}?"
)
_ADDRESS = rf"(?:[.,;:!?']*(?:{_ADDRESS_PART}))"
_LINK = (
    rf"(?i:[a-z0-9+]+://|\bwww\.|\bmailto:){_ADDRESS}+"
    r"|[\w\x{c0}-\x{52f}][\w\x{c0}-\x{52f}.%+'-]*@[\w\x{c0}-\x{52f}-]+(?:\.[\w-]*\w)+"
    rf"|\b(?:[\w-]+\.)+(?:com|org|net|edu|gov|io)\b(?:\.[a-z]{{2}}\b)?(?:/{_ADDRESS}*)?"
)

_CONVERSION = r"[-+#0]?(?:\d+|\*)?(?:\.\d+)?(?:hh?|ll?|z)?[sdifuxXeEgGcpr@]"
_UNNUMBERED = rf"%{_CONVERSION}|\{{(?:[:!][^{{}} ]*)?\}}"
_PLACEHOLDER = (
    rf"%(?:\d+\$|\([\w.]+\))?{_CONVERSION}"
    r"|\{\{\{?[^{}]*\}\}\}?|\{%.*?%\}|[$%#]?\{ ?[^{} ]* ?\}"
)
# With the code, date or decimal that it is part of.
_NUMBER = r"(?:\b[A-Z\d]+[-_/.,:])*[A-Za-z\d]*\d{5}[A-Za-z\d]*(?:[-_/.,:][A-Z\d]+\b)*|[０-９]{5,}"
# "$%d", "{a}/{b}" and "%dpx" are one span each.
_VALUE = rf"(?:{_PLACEHOLDER}|{_NUMBER})(?:%%|[A-Za-z]{{1,2}}\b)?"
_VALUES = rf"[$€£#+]?{_VALUE}(?:[-/:._=]?{_VALUE})*"
# "100%ig" holds no "%i".
_PERCENTAGE = r"\d%[A-Za-z]{2}"

_PICTURE = (
    r"(?:[\x{1f000}-\x{1faff}\x{2600}-\x{27bf}\x{2b05}-\x{2b07}⬛⬜⭐⭕⌚⌛⌨⏏\x{23e9}-\x{23fa}◽◾]"
    r"|[\d#*]\x{20e3}|[^ ]\x{fe0f})[\x{fe0e}\x{fe0f}\x{200d}\x{20e3}\x{e0020}-\x{e007f}]*"
    r"(?:[\x{2194}\x{2195}]\x{fe0f}?)?"
)
_EMOJI = rf"{_PICTURE}(?: ?{_PICTURE})*"

SPAN = "|".join([_TAG, _LINK, _VALUES, _PERCENTAGE, _EMOJI])
# The first that fits a match of SPAN gives its kind. Any other is a WORD.
KIND_PATTERNS = (
    (TEXT, _PERCENTAGE),
    (BLOCK, rf"</?(?i:{_BLOCK_NAMES})(?:[ /].*)?>"),
    (CLOSING, "</.*"),
    (ORDERED, "<[!?].*|<.*/>"),
    (OPENING, "<.*"),
    (EMOJI, _EMOJI),
    (ORDERED, rf"[^/@]*(?:{_UNNUMBERED}).*"),
)

MARKER = f"[{MARKERS}]"
LETTER = r"[\p{L}\p{N}]"
_OPENING_MARKER = "[" + "".join(MARKERS[SPANS.index(tag)] for tag in OPENING_TAGS) + "]"


def attaching(spaced: bool) -> list[tuple[str, str]]:
    """Rewrites that put a marker against the word before it, so words keep their usual tokens."""
    if not spaced:
        return [(f" *({MARKER}) *", r"\1")]
    return [
        (f" ({_OPENING_MARKER}+)", r"\1 "),
        (f" +({MARKER})", r"\1"),
        (f"({MARKER})({LETTER})", r"\1 \2"),
    ]
