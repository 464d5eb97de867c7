import json
import random
from itertools import count

import pytest

from kbidir.config import Config
from kbidir.preparation import Prepared, prepare

GERMAN = {"cat": "Katze", "dog": "Hund", "sees": "sieht", "old": "alt", "and": "und", "the": "die"}


class Workbench:
    """Writes corpora, and prepares each config into a new folder."""

    def __init__(self, root):
        self.root = root
        self._numbers = count()

    def write(self, pairs, languages=("en", "de")):
        prefix = self.root / f"corpus{next(self._numbers)}"
        for side, language in enumerate(languages):
            text = "".join(pair[side] + "\n" for pair in pairs)
            prefix.with_suffix(f".{language}").write_bytes(text.encode())
        return str(prefix)

    def file(self, suffix, lines):
        path = self.root / f"file{next(self._numbers)}{suffix}"
        path.write_bytes("".join(line + "\n" for line in lines).encode())
        return str(path)

    def config(self, train, valid=None, languages=("en", "de"), data=None, **sections):
        entries = {"source": languages[0], "target": languages[1]}
        entries["train"] = self.write(train, languages)
        if valid is not None:
            entries["valid"] = self.write(valid, languages)
        sections["text"] = {"span_examples": 0.0} | sections.get("text", {})
        return Config.model_validate({"data": entries | (data or {})} | sections)

    def prepare(self, *args, pipelines=None, **kwargs):
        self.folder = self.root / f"prepared{next(self._numbers)}"
        prepare(self.config(*args, **kwargs), self.folder, pipelines)
        return Prepared.load(self.folder)

    def files(self, folder=None):
        folder = folder or self.folder
        paths = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    def dropped(self):
        lines = (self.folder / "dropped.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    @staticmethod
    def text(prepared, corpus):
        sources = prepared.source.decode(list(corpus.source))
        return list(zip(sources, prepared.target.decode(list(corpus.target)), strict=True))


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)


@pytest.fixture(scope="session")
def pairs():
    """200 different pairs, which both pipelines give back unchanged."""
    draw = random.Random(0)
    rows = dict.fromkeys(tuple(draw.choices(list(GERMAN), k=5)) for _ in range(300))
    return [
        (f"The {' '.join(row)}.", f"Die {' '.join(GERMAN[word] for word in row)}.") for row in rows
    ][:200]


@pytest.fixture(params=["sentencepiece", "thesis"])
def text(request):
    return {"pipeline": request.param}
