"""Looking at run folders."""

import time

import kbidir


def contents(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != ".lock"}


def events(run, kind):
    return [record for record in run.metrics() if record["event"] == kind]


def refit(run, *overrides):
    return kbidir.fit(kbidir.load_config(run.folder / "config.toml", overrides), run.folder)


def wait_for_step(run, step, process):
    while process.poll() is None and not any(record["step"] >= step for record in run.metrics()):
        time.sleep(0.01)
