"""Results to the page's charts and heat maps."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from kbidir.metrics.metric import Array
from kbidir.study.charts import Line, color, line_chart
from kbidir.study.corpora import REPORTED
from kbidir.study.plan import Sweep
from kbidir.study.results import Result
from kbidir.study.tables import Table, score_text

_CURVES = {"perplexity": "Perplexity", "accuracy": "Accuracy (%)", "bleu": "Greedy BLEU"}


@dataclass(frozen=True)
class SweepFigure:
    """One metric of a sweep. With two axes, the table is the heat map and there is no chart."""

    metric: str
    table: Table
    shades: list[list[float]]  # of the table's numbers, from 0 for the lowest to 1 for the highest
    chart: Markup | None


def learning_curves(results: dict[str, Result]) -> list[Markup]:
    logs = [records for result in results.values() for records in result.validations]
    last = int(max((records[-1]["epoch"] for records in logs if records), default=0))
    ticks = [(epoch, str(epoch)) for epoch in range(0, last + 1, last // 10 + 1) if last > 1]
    return [
        line_chart(
            [
                Line(color(index), [(record["epoch"], record[key]) for record in records])
                for index, result in enumerate(results.values())
                for records in result.validations
            ],
            "Epoch",
            title,
            ticks,
            logarithmic=key == "perplexity",
        )
        for key, title in _CURVES.items()
    ]


def length_charts(results: dict[str, Result]) -> list[Markup]:
    """BLEU by length and, as in figure 4.5b, each variant's difference from the baseline."""
    buckets = next(iter(results.values())).by_length
    ticks = [(place, bucket.label) for place, bucket in enumerate(buckets) if bucket.sentences]
    if len(ticks) < 2:
        return []
    places = [place for place, _ in ticks]
    bleu = np.array([[r.by_length[place].bleu for place in places] for r in results.values()])
    shown = {"BLEU": bleu} | ({"BLEU above the baseline": bleu - bleu[0]} if len(bleu) > 1 else {})
    return [
        line_chart(
            [Line(color(n), list(zip(places, row, strict=True))) for n, row in enumerate(rows)],
            "Source length",
            title,
            ticks,
        )
        for title, rows in ((title, values.tolist()) for title, values in shown.items())
    ]


def sweep_figures(sweep: Sweep, scores: dict[str, Array]) -> list[SweepFigure]:
    return [_sweep_figure(sweep, metric, values) for metric, values in scores.items()]


def _sweep_figure(sweep: Sweep, metric: str, values: Array) -> SweepFigure:
    *outer, (key, settings) = sweep.axes.items()
    title, grid, chart = REPORTED[metric], np.atleast_2d(values), None
    if outer:
        [(row_key, row_settings)] = outer
        corner, labels = f"{row_key} ↓  {key} →", list(map(str, row_settings))
    else:
        corner, labels = key, [title]
        places = range(len(settings)) if isinstance(settings[0], str) else settings
        line = Line(color(1), sorted(zip(places, values.tolist(), strict=True)))
        ticks = sorted(zip(places, map(str, settings), strict=True))
        chart = line_chart([line], key, title, ticks)
    rows = [
        [label, *(score_text(metric, value) for value in row)]
        for label, row in zip(labels, grid, strict=True)
    ]
    shades = (grid - grid.min()) / (np.ptp(grid) or 1)
    return SweepFigure(title, Table([corner, *map(str, settings)], rows), shades.tolist(), chart)
