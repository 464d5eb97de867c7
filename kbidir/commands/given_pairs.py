"""The two files that `score` and `align` read."""

from pathlib import Path

from kbidir.corpus import read_lines
from kbidir.errors import KbidirError
from kbidir.limits import MAX_PAIR_TOKENS
from kbidir.metrics.evaluation import check_parallel
from kbidir.text import TextPipeline


def read_given_pairs(
    source: Path, target: Path, pipelines: tuple[TextPipeline, TextPipeline]
) -> tuple[list[list[str]], list[list[list[int]]]]:
    """Both sides' lines, and both sides' ids."""
    lines = [list(read_lines(source)), list(read_lines(target))]
    check_parallel([(str(source), lines[0]), (str(target), lines[1])])
    rows = [pipeline.encode(side) for pipeline, side in zip(pipelines, lines, strict=True)]
    for path, side in zip((source, target), rows, strict=True):
        for number, row in enumerate(side, 1):
            if len(row) > MAX_PAIR_TOKENS:
                limit = f"{MAX_PAIR_TOKENS:,} tokens"
                raise KbidirError(f"{path}, line {number} has over {limit}; split it")
    return lines, rows
