"""Finding the configured languages among the names that a corpus uses."""

from collections.abc import Iterable

from kbidir.languages import base_language


def matching_names(language: str, other: str, names: Iterable[str]) -> list[str]:
    """The names that fit `language` best, leaving out those that fit `other` as well or better."""
    fits = {name: fit for name in names if (fit := _fit(name, language)) > _fit(name, other)}
    return [name for name, fit in fits.items() if fit == max(fits.values())]


def _fit(name: str, language: str) -> int:
    """2 for the same code, 1 for the same language, 0 for another."""
    if name.strip().lower().replace("_", "-") == language.lower().replace("_", "-"):
        return 2
    return int(base_language(name) == base_language(language))
