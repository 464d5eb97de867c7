"""The Python environment that holds OpenNMT-py and CTranslate2."""

import sys
from pathlib import Path

from benchmarks.folders import cached
from benchmarks.process import run
from benchmarks.workloads import Bench

# OpenNMT-py pins an old PyTorch, so it is installed without its dependencies, which follow.
INSTALLS = (
    "torch==2.13.0",
    "--no-deps OpenNMT-py==3.5.1",
    "configargparse ctranslate2 tensorboard pyonmttok pyyaml sacrebleu rapidfuzz pyahocorasick six"
    " sentencepiece numpy spacy flask waitress fasttext-wheel",
)


def peer_python(bench: Bench) -> Path:
    def install(folder: Path) -> None:
        print(f"Installing the peers in {folder}", file=sys.stderr)
        run([sys.executable, "-m", "venv", folder])
        for packages in INSTALLS:
            run([folder / "bin" / "python", "-m", "pip", "install", *packages.split()])

    return bench.peer_python or cached(bench.work / "peers", install) / "bin" / "python"
