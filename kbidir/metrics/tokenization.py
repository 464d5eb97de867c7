"""How a line is cut into the tokens that BLEU, NIST and RIBES count."""

import re
from functools import cache

from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from kbidir.errors import KbidirError
from kbidir.languages import base_language
from kbidir.metrics.metric import Lines

# sacreBLEU's SentencePiece tokenizers are left out because they download a model.
TOKENIZERS = ("13a", "zh", "char", "intl", "none", "ja-mecab", "ko-mecab")
_LANGUAGE_TOKENIZERS = {"zh": "zh", "ja": "char"}

_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_HAN = re.compile(r"[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_WORD = re.compile(r"[^\W\d_]+")


def unspaced_language(lines: Lines) -> str | None:
    """`zh` or `ja` if that is what the lines are mostly written in, and otherwise None."""
    rest, kana = _KANA.subn(" ", "\n".join(lines))
    rest, han = _HAN.subn(" ", rest)
    if kana + han == 0 or kana + han < len(_WORD.findall(rest)):
        return None
    # Kana are a third or more of Japanese prose. Chinese has them only in quoted names.
    return "ja" if kana > 0.1 * (kana + han) else "zh"


def default_tokenizer(language: str | None) -> str:
    return _LANGUAGE_TOKENIZERS.get(base_language(language or ""), "13a")


class Tokenizer:
    """One of sacreBLEU's tokenizers, by name."""

    def __init__(self, name: str, lowercase: bool = False) -> None:
        self.name = name
        self.lowercase = lowercase
        self.sacre = _sacre_tokenizer(name)
        self.signature = f"case:{'lc' if lowercase else 'mixed'}|tok:{self.sacre.signature()}"

    def __call__(self, line: str) -> list[str]:
        return self.sacre((line.lower() if self.lowercase else line).rstrip()).split()


@cache  # each instance remembers its recent lines, so metrics that share one cut a line once
def _sacre_tokenizer(name: str) -> BaseTokenizer:
    if name not in TOKENIZERS:
        raise KbidirError(f"There is no tokenizer {name!r}. Use {', '.join(TOKENIZERS)}.")
    try:
        return BLEU(tokenize=name).tokenizer
    except RuntimeError as error:
        extra = "kbidir[ja]" if name == "ja-mecab" else "sacrebleu[ko]"
        raise KbidirError(
            f"The {name} tokenizer needs MeCab. Run: pip install '{extra}'"
        ) from error
