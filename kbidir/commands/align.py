"""`kbidir align`: which words of given pairs translate each other."""

from pathlib import Path

import click

_FILE = click.Path(path_type=Path, dir_okay=False)
# The attention of this many pairs is in memory at a time.
_WINDOW = 2048


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("source", type=_FILE)
@click.argument("target", type=_FILE)
def align(run: Path, source: Path, target: Path) -> None:
    """Print each pair's word alignment in Pharaoh format, from both decoders' attention.

    2-0 links source word 2 to target word 0. Words lie between spaces. In unsegmented Chinese and
    Japanese, each character is a word.
    """
    from kbidir import runtime
    from kbidir.commands.given_pairs import read_given_pairs
    from kbidir.run import Run

    opened = Run.open(run)
    data, pipelines = opened.config().data, opened.pipelines()
    (sources, targets), _ = read_given_pairs(source, target, pipelines)

    runtime.start()
    from kbidir.alignment import Aligner, links, split_pairs
    from kbidir.model.loading import load_model

    aligner = Aligner(load_model(opened, "float32"), *pipelines)
    pairs = list(zip(sources, targets, strict=True))
    words = split_pairs(pairs, data)
    for start in range(0, len(pairs), _WINDOW):
        window = slice(start, start + _WINDOW)
        for maps in aligner.word_attention(pairs[window], words[window]):
            click.echo(" ".join(f"{first}-{second}" for first, second in links(maps)))
