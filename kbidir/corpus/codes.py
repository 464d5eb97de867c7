"""Finding the configured languages among the names that a corpus uses."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from babel import localedata
from babel.core import get_global

from kbidir.languages import base_language

_CODE = re.compile(r"[a-z]{2,3}(-([a-z]{2}|[a-z]{4}|\d{3}))*")

# Words that head a column without saying which language it holds.
_LABELS = re.compile(
    r"(?<![a-z])(source|target|src|tgt|trg|text|sentence|segment|translation|translated|original"
    r"|reference|ref|input|output)s?\d?(?![a-z])|原文|译文|譯文|訳文"
)


def matching_names(language: str, other: str, names: Iterable[str]) -> list[str]:
    """The names that fit `language` best, leaving out those that fit `other` as well or better."""
    fits = [(_fit(name, language, other), name) for name in names]
    fits = [(fit, name) for fit, name in fits if fit > _fit(name, other, language)]
    return [name for fit, name in fits if fit == max(fits)[0]]


def is_label(name: str) -> bool:
    """Whether a cell is a heading such as `Source text`, rather than a sentence."""
    return bool(name.strip()) and not _LABELS.sub("", name.lower()).strip(" _-")


def standard_code(code: str) -> str:
    """`de-AT`, `deu` and `GER` are all `de`."""
    base = base_language(code)
    return base_language(get_global("language_aliases").get(base, base))


@lru_cache(maxsize=1024)
def _fit(name: str, language: str, other: str) -> int:
    """3 for the same code, 2 for a code of the language, 1 for its name, 0 for anything else."""
    name = name.strip().lower().replace("_", "-")
    if name == language.lower().replace("_", "-"):
        return 3
    name = _LABELS.sub("", re.sub(r"\(.*\)", "", name)).strip(" -:")
    code = standard_code(language)
    if _CODE.fullmatch(name) and standard_code(name) == code:
        return 2
    return int(name in _spelled_out(code, standard_code(other)))


@cache
def _spelled_out(code: str, other: str) -> set[str]:
    """The language's name in English and in the corpus's two languages."""
    locales = filter(localedata.exists, ("en", code, other))
    names = {localedata.load(locale)["languages"].get(code, code).lower() for locale in locales}
    return names | {name.replace("语", "文") for name in names}  # 英语 is also written 英文.
