"""Scores over search settings (Yang 2018, figures 4.1 and 4.2), on the validation pairs."""

from dataclasses import replace

import numpy as np

from kbidir.metrics.metric import Array
from kbidir.study.corpora import REPORTED, read_validation
from kbidir.study.outputs import Outputs
from kbidir.study.plan import Study, Sweep
from kbidir.study.systems import translations


def run_sweep(study: Study, sweep: Sweep, outputs: Outputs) -> dict[str, Array]:
    """Each metric's mean over the seeds, with a dimension for each of the sweep's axes."""
    trials = study.variants[sweep.variant]
    corpus = read_validation(study, [trial.folder for trial in trials])
    lines = [
        translations(study, replace(trial, config=config), corpus.sources, outputs)
        for trial in trials
        for config in sweep.configs(trial.config)
    ]
    shape = (len(trials), *map(len, sweep.axes.values()))
    return {
        metric: np.reshape(corpus.values(metric, corpus.statistics(metric, lines)), shape).mean(0)
        for metric in REPORTED
    }
