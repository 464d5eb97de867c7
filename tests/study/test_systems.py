"""Rows that draw on other rows, with made-up translations and perplexities."""

from types import SimpleNamespace

import numpy as np

from kbidir.preparation import Prepared
from kbidir.study import systems
from kbidir.study.study_file import load_study

STUDY = """
[variants.other]
model.dropout = 0.0
[variants.single]
[variants.both]
members = ["single", "single"]
back_off = "other"
combine = "other"
"""


class MadeUp:
    """Ours is right but for an unknown word below line 5, and the other is right from there on."""

    def translations(self, folders, config, sources):
        if config.model.dropout == 0:
            return [f"w{n} x" if int(n) < 5 else f"a b c w{n}" for n in sources]
        assert len(folders) == 2 and config.search.unknown == "keep"
        return ["a b c <unk>" if int(n) < 5 else "y y y y" for n in sources]

    def log_perplexities(self, folder, sources, systems):
        return np.log([[int(n) + 1 for n in sources], [9] * len(sources)])


def test_the_share_is_chosen_on_the_validation_pairs_and_applied_after_back_off(
    study_file, monkeypatch
):
    valid = SimpleNamespace(valid_text=[(str(n), f"a b c w{n}") for n in range(20)])
    monkeypatch.setattr(Prepared, "load", lambda folder: valid)
    monkeypatch.setattr(systems.Frequencies, "of", lambda run: lambda ws: [w == "x" for w in ws])
    study = load_study(study_file(STUDY))
    [trial] = study.variants["both"]
    assert systems.best_share(study, trial, MadeUp()) == 0.25
    lines = systems.translations(study, trial, ["7", "2", "1", "9"], MadeUp())
    assert lines == ["a b c w7", "w2 x", "a b c w1", "a b c w9"]
