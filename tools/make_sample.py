"""Write the Chinese-English sample in `kbidir/sample`: `python -m tools.make_sample`."""

import random
import re
from pathlib import Path

Row = dict[str, str]
Pair = tuple[str, str]

TABLES_FOLDER = Path(__file__).parent / "sample"
SAMPLE_FOLDER = Path(__file__).parents[1] / "kbidir" / "sample"
SIZES = {"train": 7000, "valid": 200, "test": 200}
PHRASE_REPEATS = 6
SEED = 1
SLOT = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
BE = {"I": "am", "one": "is", "many": "are"}


def read_tables(folder: Path) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    for path in sorted(folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                name, *columns = line.split()
                rows = tables[name.strip("[]")] = []
            elif line.startswith("@"):
                rows.extend(tables[line[1:]])
            elif line and not line.startswith("#"):
                rows.append(dict(zip(columns, line.split("|"), strict=True)))
    return tables


TABLES = read_tables(TABLES_FOLDER)
VERBS = {row["base"]: row for row in TABLES["verb"]}


def conjugate(phrase: str, form: str, subject: Row) -> str:
    """Put the verb that starts `phrase` into the form `present`, `past` or `ing`."""
    if phrase == "be":
        return BE[subject["number"]]
    if form == "present":
        form = "one" if subject["number"] == "one" else "base"
    verb, *rest = phrase.split()
    return " ".join([VERBS[verb][form], *rest])


def fill(pattern: Row, rng: random.Random) -> Pair:
    slots: dict[str, Row] = {}
    for slot, _ in SLOT.findall(pattern["zh"]):
        if slot not in slots:
            unused = [row for row in TABLES[slot.rstrip("2")] if row not in slots.values()]
            slots[slot] = rng.choice(unused)
    subject = next((row for row in slots.values() if "number" in row), {})

    def word(match: re.Match[str], language: str) -> str:
        row, form = slots[match[1]], match[2] or language
        return row.get(form) or conjugate(row["en"], form, subject)

    chinese = SLOT.sub(lambda match: word(match, "zh"), pattern["zh"])
    english = SLOT.sub(lambda match: word(match, "en"), pattern["en"])
    english = re.sub(r"<(\w+)>", lambda match: conjugate(match[1], "present", subject), english)
    english = re.sub("~", lambda _: subject["possessive"], english)
    english = re.sub(r"\ba(?= [aeiou])", "an", english)
    return chinese, english[0].upper() + english[1:]


def make_parts() -> dict[str, list[Pair]]:
    rng = random.Random(SEED)
    phrases = {row["zh"]: row["en"] for row in TABLES["phrase"]}
    translations = dict(phrases)
    while len(translations) < sum(SIZES.values()):
        chinese, english = fill(rng.choice(TABLES["pattern"]), rng)
        if translations.setdefault(chinese, english) != english:
            raise ValueError(f"{chinese} is both '{translations[chinese]}' and '{english}'")
    pairs = [pair for pair in translations.items() if pair[0] not in phrases]
    rng.shuffle(pairs)
    valid, test = ([pairs.pop() for _ in range(SIZES[part])] for part in ("valid", "test"))
    train = pairs + list(phrases.items()) * PHRASE_REPEATS
    rng.shuffle(train)
    return {"train": train, "valid": valid, "test": test}


def make_files() -> dict[str, str]:
    """File name -> text."""
    return {
        f"{part}.{language}": "".join(f"{pair[side]}\n" for pair in pairs)
        for part, pairs in make_parts().items()
        for side, language in enumerate(("zh", "en"))
    }


if __name__ == "__main__":
    for name, text in make_files().items():
        (SAMPLE_FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
