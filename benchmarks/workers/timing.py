"""The timed pass that every translation worker shares: `WORKER REQUEST.json REPLY.json`."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Request = dict[str, Any]
Translate = Callable[[list[str]], list[str]]


def serve(load: Callable[[Request], Translate]) -> None:
    """Time raw text to raw text, after loading and a warm-up on other sentences."""
    request_path, reply_path = map(Path, sys.argv[1:])
    request = json.loads(request_path.read_text())
    translate = load(request)

    def translate_all(lines: list[str]) -> list[str]:
        if request["one_at_a_time"]:
            return [translate([line])[0] for line in lines]
        return translate(lines)

    translate_all(request["warm_up"])
    start = time.perf_counter()
    translations = translate_all(request["lines"])
    seconds = time.perf_counter() - start
    reply_path.write_text(json.dumps({"seconds": seconds, "translations": translations}))
