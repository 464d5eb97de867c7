"""Which of a file's columns or fields is the source, and which the target."""

import json
import re
from collections.abc import Sequence

from kbidir.config import DataConfig
from kbidir.corpus.codes import matching_names
from kbidir.errors import KbidirError
from kbidir.languages import is_unspaced

Sides = tuple[int, int]

KANA_OR_HANZI = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_WORDY = re.compile(r"[^\W\d_eE]")  # A letter that no number has.
_LETTER = re.compile(r"[^\W\d_]")


def named_sides(names: Sequence[str], data: DataConfig, where: str) -> Sides | None:
    """The positions of the two languages, or None unless `names` has both."""
    sources = matching_names(data.source, data.target, names)
    targets = matching_names(data.target, data.source, names)
    if not (sources and targets):
        return None
    for language, found in ((data.source, sources), (data.target, targets)):
        if len(found) > 1:
            raise KbidirError(
                f"{where}: {' and '.join(found)} each match '{language}'. "
                "Give the exact name in data.source or data.target, or rename one of them."
            )
    return names.index(sources[0]), names.index(targets[0])


def score_index(names: Sequence[str], data: DataConfig) -> int | None:
    folded = [name.strip().casefold() for name in names]
    wanted = data.score_column.strip().casefold()
    return folded.index(wanted) if wanted in folded else None


def fitting_columns(rows: Sequence[Sequence[str]], data: DataConfig) -> DataConfig:
    """`data`, less the score among its columns if the file has none. ASPEC scores only train."""
    index, width = score_index(data.columns, data), max(map(len, rows))
    if index is None or width >= len(data.columns):
        return data
    too_narrow = max(named_sides(data.columns, data, "data.columns") or [0]) >= width
    scores = [row[index] for row in rows if index < len(row)]
    if too_narrow or 2 * sum(bool(_WORDY.search(score)) for score in scores) > len(scores):
        return data.model_copy(update={"columns": data.columns[:index] + data.columns[index + 1 :]})
    return data


def unnamed_sides(
    names: Sequence[str], rows: Sequence[Sequence[str]], data: DataConfig, where: str
) -> Sides:
    """The positions in a file that does not name both languages. `rows` are its first rows."""
    width = max(map(len, rows))
    if not data.columns:
        if width == 2 and (by_script := sides_by_script(rows, (0, 1), data)):
            return by_script
        example = [data.source, data.target] + ["other"] * (width - 2)
        raise KbidirError(
            f"{where} does not say which column is {data.source} and which is {data.target}; it "
            f"has {[name[:40] for name in names]}. Add data.columns, naming the columns in the "
            f"file's own order, in the form columns = {json.dumps(example)}."
        )
    sides = named_sides(data.columns, data, "data.columns")
    if sides is None:
        raise KbidirError(
            f"data.columns must include '{data.source}' and '{data.target}', at their places "
            f"among the columns of {where}."
        )
    if max(sides) >= width:
        raise KbidirError(
            f"{where} has {width} column(s), but data.columns needs {max(sides) + 1}. "
            "Correct data.columns, or separate the columns with tabs."
        )
    for side in sides:
        text = "".join(row[side] for row in rows if side < len(row))
        if text and not _LETTER.search(text):
            raise KbidirError(
                f"{where}: column {side + 1} holds no words, but data.columns calls it "
                f"'{data.columns[side]}'. Name every column in order, the unused ones too."
            )
    if sides_by_script(rows, sides, data) == sides[::-1] or _named_otherwise(names, sides, data):
        raise KbidirError(
            f"{where} has {data.source} and {data.target} the other way round from data.columns. "
            "Correct data.columns, or name both languages in the file."
        )
    return sides


def _named_otherwise(names: Sequence[str], sides: Sides, data: DataConfig) -> bool:
    """Whether a heading such as `en,translation` contradicts the given positions."""
    chosen = [names[side] if side < len(names) else "" for side in sides]
    return matching_names(data.target, data.source, chosen) == chosen[:1] or (
        matching_names(data.source, data.target, chosen) == chosen[1:]
    )


def sides_by_script(rows: Sequence[Sequence[str]], pair: Sides, data: DataConfig) -> Sides | None:
    """Orders two columns when one language alone is Chinese or Japanese, and one column alone."""
    if is_unspaced(data.source) == is_unspaced(data.target):
        return None
    shares = {}
    for column in pair:
        text = "".join(row[column] for row in rows if column < len(row))
        if not (letters := len(_LETTER.findall(text))):
            return None
        shares[column] = len(KANA_OR_HANZI.findall(text)) / letters
    spaced, unspaced = sorted(pair, key=shares.__getitem__)
    if shares[spaced] > 0.1 or shares[unspaced] < 0.3:
        return None
    return (unspaced, spaced) if is_unspaced(data.source) else (spaced, unspaced)
