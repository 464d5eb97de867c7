import pytest

from tests.conftest import SAMPLE


@pytest.fixture
def combine(trained, cli, tmp_path):
    def run(*options, **texts):
        for name, lines in texts.items():
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
            options += (f"--{name}", tmp_path / name)
        return cli("combine", trained, *options)

    return run


def test_each_line_gets_the_translation_that_is_not_scrambled(combine, sentences):
    good = (SAMPLE / "test.en").read_text("utf-8").splitlines()[:6]
    bad = [" ".join(line.split()[::-1]) for line in good]
    texts = {"ours": good[:2] + bad[2:], "other": bad[:2] + good[2:]}
    assert combine("--keep", "2", input=sentences[:6], **texts).stdout.splitlines() == good


def test_back_off_goes_by_the_training_corpus_and_no_marker_is_written(combine):
    texts = {"input": ["猫", ""], "ours": ["I like <unk>.", "a"], "other": ["I like the Qx.", "b"]}
    assert combine("--keep", "100%", **texts).stdout == "I like Qx.\n\n"
    assert combine("--keep", "100%", "--no-back-off", **texts).stdout == "I like.\n\n"


def test_it_translates_and_an_endless_line_gets_the_other_translation(
    combine, translator, sentences
):
    result = combine("--keep", "100%", input=[sentences[0], "猫" * 100_001], other=["a", "b"])
    assert result.stdout.splitlines() == [*translator.translate(sentences[:1]), "b"]
    assert result.exit_code == 1 and "Line 2 has 100,001" in result.stderr


def test_empty_files_give_an_empty_output(combine):
    result = combine(input=[], other=[])
    assert (result.exit_code, result.stdout) == (0, "")


@pytest.mark.parametrize(
    "options, message",
    [
        ([], "other has 1 line but"),
        (["-o", "other"], "would be lost"),
        (["--keep", "0.5"], "such as 55%"),
        (["--set", "search.keep=1"], "unknown key"),
        (["--ours", "other", "--beam", "2"], "nothing is translated"),
    ],
)
def test_mistakes_are_refused(combine, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = combine(*options, input=["a", "b"], other=["a"])
    assert result.exit_code and message in result.stderr
    assert (tmp_path / "other").read_text() == "a\n"
