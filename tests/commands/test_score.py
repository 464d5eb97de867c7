import json

import pytest


def test_score_gives_what_search_reported_for_each_decoder(
    trained, translator, sentences, cli, tmp_path
):
    best = [hypotheses[0] for hypotheses in translator.hypotheses(sentences[:3])]
    (tmp_path / "zh").write_text("\n".join(sentences[:3]), "utf-8")
    (tmp_path / "en").write_text("\n".join(hypothesis.text for hypothesis in best), "utf-8")
    result = cli("score", trained, tmp_path / "zh", tmp_path / "en")
    for line, hypothesis in zip(result.stdout.splitlines(), best, strict=True):
        record = json.loads(line)
        assert {name: record[name] for name in ("forward", "backward")} == pytest.approx(
            hypothesis.log_probs, abs=1e-3
        )
    assert "backward: perplexity" in result.stderr


def test_unequal_files_are_refused(trained, cli, tmp_path):
    (tmp_path / "zh").write_text("a\nb\n")
    (tmp_path / "en").write_text("a\n")
    result = cli("score", trained, tmp_path / "zh", tmp_path / "en")
    assert result.exit_code == 1 and "has 1 line but" in result.stderr
