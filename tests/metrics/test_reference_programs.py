"""Real WMT21 systems get the scores that mteval-v13a.pl and RIBES.py gave them."""

import csv
import os
from collections import defaultdict
from pathlib import Path

import pytest

from kbidir.metrics import evaluate

TOLERANCES = {"bleu": 0.01, "nist": 0.001, "ribes": 0.0001}


@pytest.mark.skipif(not os.environ.get("KBIDIR_CORPORA"), reason="KBIDIR_CORPORA is unset")
def test_every_expected_score_is_matched_with_the_default_tokenizer():
    folder = Path(os.environ["KBIDIR_CORPORA"]) / "wmt21-outputs"
    groups = defaultdict(list)
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            groups[row["pair"], row["references"], row["metric"]].append(row)
    assert groups

    def read(pair, name):
        text = (folder / pair / f"{name}.{pair[-2:]}").read_text(encoding="utf-8")
        return text.removesuffix("\n").split("\n")

    for (pair, references, metric), rows in groups.items():
        results = evaluate(
            [read(pair, row["system"]) for row in rows],
            [read(pair, f"ref-{letter}") for letter in references],
            pair[-2:],
            metrics=[metric],
            resamples=0,
        )
        for row, result in zip(rows, results, strict=True):
            score = result.scores[metric]
            assert f"|tok:{row['tokenize']}|" in score.signature, row
            assert score.value == pytest.approx(float(row["value"]), abs=TOLERANCES[metric]), row
