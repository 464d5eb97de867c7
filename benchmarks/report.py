"""Medians and ratios as a Markdown table."""

from collections.abc import Iterable
from statistics import median

from benchmarks.results import Results
from benchmarks.rows import Row
from benchmarks.workloads import Figures

HEADER = ("Work", "Unit", "kbidir", "Peer", "Ratio", "Target", "Met", "Runs", "kbidir / peer")
# Figure -> its unit, and the figure that shows whether both sides did the same work.
UNITS = {
    "tokens_a_second": ("tokens/s", "tokens_a_step"),
    "sentences_a_second": ("sentences/s", "tokens_a_sentence"),
    "first_step_seconds": ("s", None),
    "seconds": ("s", None),
    "percent": ("%", "steps"),
    "gigabytes": ("GB", None),
}


def _median(repeats: list[Figures], figure: str) -> float | None:
    return median(figures[figure] for figures in repeats) if repeats else None


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _verdict(row: Row, ours: float | None, peer: float | None) -> tuple[str, str, str]:
    """The Ratio, Target and Met cells."""
    if row.comparison == "speed-up":
        value = ours / peer if ours and peer else None
        shown, goal = "{:.2f}x", "{:.2f}x"
    elif row.comparison == "excess":
        value = ours - peer if ours and peer else None
        shown, goal = "{:+.1f} s", "under {:+g} s"
    else:
        value, shown, goal = ours, "", "under {:g}"
    ratio = "" if value is None else shown.format(value)
    if row.target is None:
        return ratio, "", ""
    if value is None:
        return ratio, goal.format(row.target), ""
    met = value >= row.target if row.comparison == "speed-up" else value < row.target
    return ratio, goal.format(row.target), "yes" if met else "no"


def _cells(row: Row, results: Results) -> tuple[str, ...]:
    sides = results.latest(row.ours), results.latest(row.peer) if row.peer else []
    ours, peer = (_median(side, row.figure) for side in sides)
    unit, check = UNITS[row.figure]
    runs = " / ".join(str(len(side) or "-") for side in sides)
    work = ""
    if check:
        work = " / ".join(_number(_median(side, check)) for side in sides)
        work += f" {check.replace('_', ' ')}"
    return row.title, unit, _number(ours), _number(peer), *_verdict(row, ours, peer), runs, work


def table(rows: Iterable[Row], results: Results) -> str:
    lines = [HEADER, ("---",) * len(HEADER), *(_cells(row, results) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
