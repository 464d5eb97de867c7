"""The search options that `translate` and `export` share."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = (
    click.option("--beam", type=click.IntRange(1), help="Hypotheses kept for each sentence."),
    click.option(
        "--direction",
        type=click.Choice(["forward", "backward", "rescore", "both"]),
        help="Which decoders search.  [default: both, if the run has two]",
    ),
    click.option("--batch-size", type=click.IntRange(1), help="Sentences searched at a time."),
    click.option(
        "--set", "overrides", metavar="search.KEY=VALUE", multiple=True, help="Any search setting."
    ),
)


def search_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def search_settings(overrides: tuple[str, ...], **options: Any) -> dict[str, Any]:
    """The settings that the user gave, from `--set` and from the named options."""
    from kbidir.config_file import parse_overrides

    table = parse_overrides(overrides)
    if others := table.keys() - {"search"}:
        raise click.UsageError(f"only search settings apply here, not those of [{min(others)}]")
    given = {name: value for name, value in options.items() if value is not None}
    return table.get("search", {}) | given
