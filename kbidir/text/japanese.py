"""Japanese word boundaries, from MeCab with the IPA dictionary, as in sacreBLEU's `ja-mecab`."""

from functools import cache
from typing import Any

from kbidir.errors import KbidirError


def cut_words(text: str) -> list[str]:
    """The words of a line that has no control characters. Spaces are left out."""
    return _tagger().parse(text).split()


@cache
def _tagger() -> Any:
    try:
        import ipadic
        import MeCab
    except ImportError:
        raise KbidirError(
            "finding the words of Japanese text needs MeCab. Run: pip install 'kbidir[ja]'"
        ) from None
    return MeCab.Tagger(f"{ipadic.MECAB_ARGS} -Owakati")
