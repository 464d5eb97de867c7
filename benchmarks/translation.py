"""Time translation, inside a worker or as a whole command."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.data import forced_length, mean_length, pieces_path, source_lines, warm_up_lines
from benchmarks.folders import scratch
from benchmarks.lines import read_lines, write_lines
from benchmarks.process import BenchmarkError, run
from benchmarks.workloads import Bench, Figures, Translation


def time_worker(
    bench: Bench,
    work: Translation,
    command: Sequence[object],
    settings: Mapping[str, object],
    environment: Mapping[str, str] | None = None,
) -> Figures:
    """Speed without start-up. `benchmarks.workers.timing` is the other end of this exchange."""
    request = {
        "lines": source_lines(bench, work),
        "warm_up": warm_up_lines(bench, work.recipe.corpus),
        "one_at_a_time": work.one_at_a_time,
        "pieces": pieces_path(bench, work.recipe.corpus),
        **settings,
    }
    with scratch(bench) as folder:
        request_path, reply_path = folder / "request.json", folder / "reply.json"
        request_path.write_text(json.dumps(request, default=str))
        process = run([*command, request_path, reply_path], environment=environment)
        reply = json.loads(reply_path.read_text())
    return process | _figures(bench, work, reply["translations"], reply["seconds"])


def time_command(
    bench: Bench,
    work: Translation,
    command: Callable[[Path, Path], Sequence[object]],
    environment: Mapping[str, str] | None = None,
) -> Figures:
    """Speed of the whole process `command(input, output)`."""
    with scratch(bench) as folder:
        source = write_lines(folder / "input", source_lines(bench, work))
        process = run(command(source, folder / "output"), environment=environment)
        return process | _figures(bench, work, read_lines(folder / "output"), process["seconds"])


def time_first_line(bench: Bench, command: Sequence[object]) -> Figures:
    with scratch(bench) as folder:
        output = folder / "output"
        return run(command, stdout=output, until=lambda: bool(read_lines(output)))


def _figures(bench: Bench, work: Translation, translations: list[str], seconds: float) -> Figures:
    if len(translations) != (expected := len(source_lines(bench, work))):
        raise BenchmarkError(f"{expected} lines gave {len(translations)} translations")
    # Random pieces do not survive being joined and cut again, so a forced length is not recounted.
    length = forced_length(bench, work) or mean_length(bench, work.recipe.corpus, translations)
    return {"sentences_a_second": expected / seconds, "tokens_a_sentence": length}
