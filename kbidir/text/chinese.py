"""Chinese word boundaries, from jieba."""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from kbidir.languages import base_language

SAMPLE_LINES = 2000  # Enough to tell whether a text is segmented.
_CHARACTER = "[\u3040-\u30ff\u3400-\u9fff]"  # Kana and Chinese characters.
_JOINED = re.compile(f"{_CHARACTER}(?={_CHARACTER})")
_SPACED = re.compile(f"{_CHARACTER}(?= {_CHARACTER})")


def is_chinese(language: str) -> bool:
    return base_language(language) == "zh"


def is_segmented(lines: Sequence[str]) -> bool:
    """Whether Chinese or Japanese lines already have spaces between their words."""
    text = "\n".join(lines[:SAMPLE_LINES])
    # Segmented text has a space in about half the gaps between characters; raw text, in hardly any.
    return 4 * len(_SPACED.findall(text)) >= len(_JOINED.findall(text))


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
