"""Progress and warnings, which go to standard error."""

import sys

from tqdm import tqdm


def say(message: str) -> None:
    """Prints a line above the progress bar, if there is one."""
    tqdm.write(message, file=sys.stderr)
