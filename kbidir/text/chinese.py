"""Chinese word boundaries, from jieba."""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from kbidir.languages import base_language

_HAN = "[\u3400-\u9fff]"
_JOINED = re.compile(f"{_HAN}(?={_HAN})")
_SPACED = re.compile(f"{_HAN}(?= {_HAN})")


def needs_segmenting(language: str, lines: Sequence[str]) -> bool:
    """Whether `lines` are Chinese whose words are not yet separated by spaces."""
    if base_language(language) != "zh":
        return False
    text = "\n".join(lines[:2000])
    # Segmented text has a space in about half the gaps between characters; raw text, in hardly any.
    return len(_JOINED.findall(text)) > 4 * len(_SPACED.findall(text))


def cut_words(text: str) -> list[str]:
    """The words of `text`. Each space is a word too, so that they join to `text` again."""
    return _segmenter().lcut(text)


@cache
def _segmenter() -> Any:
    # Importing jieba warns of pkg_resources and of its own escape sequences.
    warnings.filterwarnings("ignore", module=".*jieba")
    import jieba

    # `initialize` would log, and load a cache from the temporary folder that all users share.
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter
