"""`kbidir score`: how likely the model finds given translations."""

import json
from pathlib import Path

import click

from kbidir.errors import KbidirError

_FILE = click.Path(path_type=Path, dir_okay=False)
MAX_TOKENS = 2000


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("source", type=_FILE)
@click.argument("target", type=_FILE)
def score(run: Path, source: Path, target: Path) -> None:
    """Print each pair's log-probability under each decoder, as JSON Lines.

    Perplexity and accuracy over all pairs go to standard error.
    """
    from kbidir import runtime
    from kbidir.corpus import read_lines
    from kbidir.run import Run

    opened = Run.open(run)
    sources, targets = list(read_lines(source)), list(read_lines(target))
    if len(sources) != len(targets):
        raise KbidirError(f"{source} has {len(sources):,} lines but {target} has {len(targets):,}")
    if not sources:
        raise KbidirError(f"{source} is empty")
    source_text, target_text = opened.pipelines()
    rows = source_text.encode(sources), target_text.encode(targets)
    for path, side in zip((source, target), rows, strict=True):
        for number, row in enumerate(side, 1):
            if len(row) > MAX_TOKENS:
                raise KbidirError(f"{path}, line {number}: over {MAX_TOKENS:,} tokens; split it")

    runtime.start()
    from kbidir.model.loading import load_model
    from kbidir.scorer import Scorer

    model = load_model(opened, "float32")
    results = {name: Scorer(model, name).score(*rows) for name in model.decoders}
    for index, tokens in enumerate(results["forward"].tokens):
        log_probs = {name: float(result.log_probs[index]) for name, result in results.items()}
        click.echo(json.dumps(log_probs | {"tokens": int(tokens)}))
    for name, result in results.items():
        summary = f"perplexity {result.perplexity:.2f}, accuracy {result.accuracy:.2f}%"
        click.echo(f"{name}: {summary}", err=True)
