"""Each variant's figures, seed by seed, and how it differs from the baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kbidir.metrics.lengths import LengthBucket, bleu_by_length, sentence_lengths
from kbidir.metrics.metric import Array
from kbidir.metrics.significance import paired_p_value
from kbidir.run import Run
from kbidir.study.corpora import REPORTED, ScoredCorpus
from kbidir.study.outputs import Outputs
from kbidir.study.plan import Study, Trial

RESAMPLES = 2000
Column = tuple[str, str]  # a corpus's name, and a metric's


@dataclass(frozen=True)
class Result:
    """Lists, other than `by_length`, have an entry per seed."""

    accuracy: list[float]
    perplexity: list[float]
    minutes: list[float]
    validations: list[list[dict[str, Any]]]
    scores: dict[Column, list[float]]
    p_values: dict[Column, float]  # empty for the baseline
    by_length: list[LengthBucket]  # over all corpora and seeds
    translations: dict[str, list[list[str]]]  # by corpus

    @property
    def mean_bleu(self) -> float:
        return float(np.mean([v for (_, metric), v in self.scores.items() if metric == "bleu"]))


def measure(study: Study, corpora: list[ScoredCorpus], outputs: Outputs) -> dict[str, Result]:
    results = {}
    baseline: dict[Column, Array] = {}
    lengths = sentence_lengths([line for corpus in corpora for line in corpus.sources])
    for name, trials in study.variants.items():
        likelihoods, translations = _ask(trials, corpora, outputs)
        scores, p_values, pooled = {}, {}, {}
        for corpus in corpora:
            for metric in REPORTED:
                column = (corpus.name, metric)
                statistics = corpus.statistics(metric, translations[corpus.name])
                scores[column] = corpus.values(metric, statistics)
                # A sentence's seeds are exchanged together. They are not further sentences.
                pooled[column] = statistics.sum(0)
                if baseline:
                    p_values[column] = paired_p_value(
                        corpus.metrics[metric], pooled[column], baseline[column], RESAMPLES, 1
                    )
        baseline = baseline or pooled
        together = np.concatenate([pooled[corpus.name, "bleu"] for corpus in corpora])
        logs = [Run(trial.folder).metrics() for trial in trials]
        results[name] = Result(
            accuracy=[found["accuracy"] for found in likelihoods],
            perplexity=[found["perplexity"] for found in likelihoods],
            minutes=[_training_seconds(log) / 60 for log in logs],
            validations=[[record for record in log if record["event"] == "valid"] for log in logs],
            scores=scores,
            p_values=p_values,
            by_length=bleu_by_length(corpora[0].metrics["bleu"], together, lengths),
            translations=translations,
        )
    return results


def _ask(
    trials: list[Trial], corpora: list[ScoredCorpus], outputs: Outputs
) -> tuple[list[dict[str, float]], dict[str, list[list[str]]]]:
    """Run by run, since one model is in memory at a time."""
    likelihoods = []
    translations: dict[str, list[list[str]]] = {corpus.name: [] for corpus in corpora}
    for trial in trials:
        likelihoods.append(outputs.likelihood(trial.folder))
        for corpus in corpora:
            lines = outputs.translations(trial.folder, trial.config, corpus.sources)
            translations[corpus.name].append(lines)
    return likelihoods, translations


def _training_seconds(log: list[dict[str, Any]]) -> float:
    return max((record["seconds"] for record in log if record["event"] != "test"), default=0.0)
