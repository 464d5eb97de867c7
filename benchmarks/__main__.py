"""The command: `python -m benchmarks`."""

import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import click

from benchmarks import hardware
from benchmarks.folders import WORK
from benchmarks.process import BenchmarkError, set_up_children
from benchmarks.report import table
from benchmarks.results import Results
from benchmarks.rows import ROWS, Row, in_each_precision
from benchmarks.workloads import Bench, Job

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def select(patterns: tuple[str, ...]) -> list[Row]:
    for pattern in patterns:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            raise click.UsageError(f"no row is named '{pattern}'; --help lists them")
    rows = [row for row in ROWS if any(fnmatch(row.name, x) for x in patterns or ["*"])]
    return [each for row in rows for each in in_each_precision(row, hardware.has_bfloat16())]


def jobs_in_turn(rows: list[Row], only: str | None) -> list[Job]:
    """Each side of each row. A measurement that several rows share is taken once."""
    sides = [side for row in rows for side in (("kbidir", row.ours), ("peer", row.peer))]
    return list(dict.fromkeys(job for side, job in sides if job and only in (None, side)))


def measure(bench: Bench, jobs: list[Job], repeats: int, results: Results) -> list[Job]:
    """Build every cache, then time the jobs. Gives those that failed; the others carry on."""
    failed: list[Job] = []
    for repeat in range(repeats + 1):
        for job in [job for job in jobs if job not in failed]:
            stage = f"Run {repeat} of {repeats}" if repeat else "Preparing"
            click.echo(f"{stage}: {job}", err=True, nl=False)
            start = time.perf_counter()
            try:
                if repeat:
                    results.add(job, job.measure(bench))
                else:
                    job.task.prepare(bench, job.workload)
            except (BenchmarkError, OSError) as error:
                failed.append(job)
                click.echo(f" failed: {error}", err=True)
            else:
                click.echo(f" ({time.perf_counter() - start:.0f} s)", err=True)
    return failed


@click.command(epilog="\b\nRows:\n" + "\n".join(f"  {row.name:25}{row.title}" for row in ROWS))
@click.argument("names", nargs=-1)
@click.option("--corpora", envvar="KBIDIR_CORPORA", show_envvar=True, required=True, type=FOLDER)
@click.option(
    "--repeats",
    default=3,
    show_default=True,
    type=click.IntRange(0),
    help="0 builds the caches and prints the saved figures.",
)
@click.option(
    "--only",
    type=click.Choice(["kbidir", "peer"]),
    help="Run one side. The other shows its last saved figures.",
)
@click.option(
    "--peer-python",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python that already has the peers.",
)
@click.option("--small-run", type=FOLDER, help="Translate with this small Multi30k run.")
@click.option(
    "--scale",
    default=1.0,
    type=click.FloatRange(0, min_open=True),
    help="Multiplies each measurement's length.",
)
def main(
    names: tuple[str, ...],
    corpora: Path,
    repeats: int,
    only: str | None,
    peer_python: Path | None,
    small_run: Path | None,
    scale: float,
) -> None:
    """Time kbidir and its peers in turn. NAMES are rows, or patterns such as 'train-*'."""
    rows = select(names)
    WORK.mkdir(exist_ok=True)
    # Not resolved: an environment's Python is a link to one that lacks its packages.
    bench = Bench(corpora, WORK, peer_python and peer_python.absolute(), small_run, scale)
    set_up_children()
    results = Results(bench)
    failed = measure(bench, jobs_in_turn(rows, only), repeats, results)
    click.echo(f"Medians on {hardware.describe()}.\n\n{table(rows, results)}")
    if failed:
        sys.exit(f"Failed, so any figures shown are older: {'; '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
