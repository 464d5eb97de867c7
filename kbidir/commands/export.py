"""`kbidir export`: write a SavedModel."""

import os
from pathlib import Path
from typing import Any

import click

from kbidir.commands.search_options import search_options, search_settings


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@search_options
def export(run: Path, folder: Path, **options: Any) -> None:
    """Write the model in RUN as a SavedModel that translates raw text."""
    from kbidir import runtime
    from kbidir.run import Run

    settings = search_settings(**options)
    Run.open(run)
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # or the graph would need cuDNN wherever it is served
    runtime.start()
    from kbidir.export.saved_model import export

    export(run, folder, **settings)
