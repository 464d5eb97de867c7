"""Each folder in `fixtures/` was written in one format, and every later version must open it.

Never write one again once its format is released. A new format gets a new folder.
"""

import json
import shutil

import numpy as np
import pytest

import kbidir
from kbidir.run import FORMAT, Run
from kbidir.scorer import Scorer
from tests.conftest import ROOT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_an_old_run_has_its_recorded_scores_and_trains_on(version, tmp_path):
    kept = shutil.copytree(ROOT / f"tests/fixtures/format-{version}", tmp_path / "kept")
    recorded = json.loads((kept / "recorded.json").read_bytes())
    sources, targets = zip(*recorded["pairs"], strict=True)
    translator = kbidir.Translator.load(kept / "run")
    rows = translator.source.encode(sources), translator.target.encode(targets)
    for direction, expected in recorded["log_probs"].items():
        found = Scorer(translator.models[0], direction).score(*rows).log_probs
        np.testing.assert_allclose(found, expected, atol=1e-3)

    run = Run(kept / "run")
    steps, records = run.state()["step"], run.metrics()
    longer = kbidir.load_config(kept / "run/config.toml", [f"training.max_steps={steps + 1}"])
    kbidir.fit(longer, run.folder)
    assert run.state()["step"] == steps + 1
    assert run.metrics()[: len(records)] == records
