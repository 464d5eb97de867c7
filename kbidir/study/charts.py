"""Line charts as inline SVG.

pygal draws them because Keras imports matplotlib wherever that is installed, which would slow every
command. Names stay out of the SVG: the page's legend gives them, in the reader's own fonts.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import pygal
from lxml import etree
from markupsafe import Markup
from pygal.style import Style

_COLORS = (
    *("#333333", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#7b3294", "#8c564b", "#999933", "#e7298a", "#999999"),
)


class Line(NamedTuple):
    color: str
    points: Sequence[tuple[float, float]]


def color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def _round_numbers(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = (digit * 10.0**power for power in powers for digit in (1, 2, 5))
    return [number for number in numbers if low <= number <= high]


def line_chart(
    lines: Sequence[Line],
    x_title: str,
    y_title: str,
    ticks: Sequence[tuple[float, str]] = (),
    logarithmic: bool = False,
) -> Markup:
    """`ticks` label places on the x axis. `logarithmic` applies to a y axis with a wide range."""
    style = Style(
        background="transparent",
        plot_background="transparent",
        foreground="#444",
        foreground_strong="#222",
        font_family="system-ui, sans-serif",
        label_font_size=12,
        major_label_font_size=12,
        title_font_size=13,
        stroke_width=1.6,
        opacity=1,
        guide_stroke_color="#ddd",
        major_guide_stroke_color="#ddd",
        guide_stroke_dasharray="none",
        major_guide_stroke_dasharray="none",
        colors=[line.color for line in lines] or _COLORS,
    )
    chart = pygal.XY(
        style=style,
        width=520,
        height=320,
        x_title=x_title,
        y_title=y_title,
        show_legend=False,
        dots_size=2.5,
        max_scale=7,
        truncate_label=-1,
        js=[],
        x_value_formatter=lambda x: f"{x:.6g}",
        value_formatter=lambda y: f"{y:.6g}",
    )
    # Its styles are scoped by this id, which would otherwise be random.
    chart.uuid = hashlib.sha256(repr((lines, x_title, y_title)).encode()).hexdigest()[:12]
    if ticks:
        chart.x_labels = [{"value": place, "label": label} for place, label in ticks]
    series = [[(x, y) for x, y in line.points if math.isfinite(y)] for line in lines]
    heights = [y for points in series for _, y in points]
    if logarithmic and heights and max(heights) > 5 * min(heights):
        series = [[(x, math.log10(y)) for x, y in points] for points in series]
        rounds = _round_numbers(min(heights), max(heights))
        chart.y_labels = [{"value": math.log10(y), "label": f"{y:,g}"} for y in rounds]
    for points in series:
        chart.add("", points)
    svg = etree.fromstring(chart.render())
    etree.strip_elements(svg, "{*}script", "{*}desc", "{*}title", etree.Comment)
    svg.attrib.update({"role": "img", "aria-label": f"{y_title} against {x_title}"})
    return Markup(etree.tostring(svg, encoding="unicode"))
