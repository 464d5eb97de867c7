import pytest

BASE = """
[data]
source = "zh"
target = "en"
train = "sample:valid"
valid_size = 8
[model]
hidden_size = 16
[training]
max_steps = 10
[search]
beam = 2
max_length = 5
"""


@pytest.fixture
def study_file(tmp_path):
    """Writes a study of a tiny model."""

    def write(text):
        (tmp_path / "base.toml").write_text(BASE)
        (tmp_path / "trial.toml").write_text(f'base = "base.toml"\n{text}', "utf-8")
        return tmp_path / "trial.toml"

    return write
