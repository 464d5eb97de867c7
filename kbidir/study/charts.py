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


def line_chart(
    lines: Sequence[Line],
    x_title: str,
    y_title: str,
    ticks: Sequence[tuple[float, str]] = (),
    logarithmic: bool = False,
) -> Markup:
    """`ticks` label places on the x axis. `logarithmic` applies to the y axis."""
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
        value_formatter=lambda y: f"{10**y:,.{1 if y < 2 else 0}f}" if logarithmic else f"{y:.4g}",
    )
    # Its styles are scoped by this id, which would otherwise be random.
    chart.uuid = hashlib.sha256(repr((lines, x_title, y_title)).encode()).hexdigest()[:12]
    if ticks:
        chart.x_labels = [{"value": place, "label": label} for place, label in ticks]
    for line in lines:
        finite = [(x, y) for x, y in line.points if math.isfinite(y)]
        chart.add("", [(x, math.log10(y) if logarithmic else y) for x, y in finite])
    svg = etree.fromstring(chart.render())
    etree.strip_elements(svg, "{*}script", "{*}desc", "{*}title", etree.Comment)
    svg.attrib.update({"role": "img", "aria-label": f"{y_title} against {x_title}"})
    return Markup(etree.tostring(svg, encoding="unicode"))
