"""Write the `pieces.model` that `kbidir fit` learns from a config: `WORKER CONFIG FOLDER`."""

import sys
import tempfile
import tomllib
from pathlib import Path

from kbidir.config import Config
from kbidir.preparation import prepare
from kbidir.text import SentencePiecePipeline, load_pipeline

if __name__ == "__main__":
    config_path, folder = map(Path, sys.argv[1:])
    config = Config.model_validate(tomllib.loads(config_path.read_text(encoding="utf-8")))
    with tempfile.TemporaryDirectory() as temporary:
        prepared = Path(temporary) / "prepared"
        prepare(config, prepared)
        pipeline = load_pipeline(prepared / "source")
    assert isinstance(pipeline, SentencePiecePipeline)
    (folder / "pieces.model").write_bytes(pipeline.model)
