"""`kbidir report`: a study's report for a single run."""

from pathlib import Path

import click


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option("--out", metavar="DIR", type=click.Path(path_type=Path), help="[default: RUN/report]")
def report(run: Path, out: Path | None) -> None:
    """Write an HTML report of RUN's scores, learning curves and attention, and print its table."""
    from kbidir.study.report import report_run

    click.echo(report_run(run, out), nl=False)
