"""Translate with `kbidir.Translator`."""

import kbidir
from benchmarks.workers.timing import Request, Translate, serve


def load(request: Request) -> Translate:
    return kbidir.Translator.load(request["run"], **request["search"]).translate


if __name__ == "__main__":
    serve(load)
