"""The process that trains one run: `python -m kbidir.study.worker CONFIG_JSON FOLDER`."""

import json
import os
import signal
import sys
import threading
import time

from kbidir.config import Config
from kbidir.errors import KbidirError
from kbidir.training.fit import fit

# Ctrl-C reaches this process as well as the study, and a second signal would cut its save short.
_GRACE_SECONDS = 3


def _stop_with_the_study() -> None:
    """The study holds standard input open, so that closes however the study ends."""
    os.read(sys.stdin.fileno(), 1)
    time.sleep(_GRACE_SECONDS)
    signal.raise_signal(signal.SIGTERM)


def main(config: str, folder: str) -> None:
    threading.Thread(target=_stop_with_the_study, daemon=True).start()
    try:
        fit(Config.model_validate(json.loads(config)), folder)
    except (KbidirError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
