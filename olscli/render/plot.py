"""A fit's picture, and its points."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from olscli.phrases import pairs, percent
from olscli.render.document import Document, Heading, Paragraph, Records
from olscli.render.picture import Axis, Layer, Picture, axis_over, chart, named_axis, reach
from olscli.results import Curve
from olscli.results.fit import Failure
from olscli.results.plot import Line, Plot

Plots = Sequence[Plot | Failure]

_PANEL_LINES = 11
_LEVEL_WIDTH = 0.7  # of the strip in which a level's points are spread


def plot_document(plot: Plot, digits: int) -> Document:
    (picture,) = plot_pictures(plot)
    return [Heading(plot.title), chart(picture), Paragraph(picture.caption, "dim", joined=True)]


def plot_list_document(plots: Plots, digits: int) -> Document:
    pictures = plot_pictures(plots)
    document: Document = [Heading(pictures[0].title)]
    for picture in pictures:
        document += [Heading(picture.panel, 3), chart(picture._replace(lines=_PANEL_LINES))]
        document.append(Paragraph(picture.caption, "dim", joined=True))
    return document


def plot_pictures(result: Plot | Plots) -> list[Picture]:
    """Groups share an axis, unless that would squeeze one of them into a corner."""
    plots = _drawn(result)
    # A level keeps its colour in a group that lacks another.
    labels = list(dict.fromkeys(line.label for plot in plots for line in plot.lines or ()))
    pictures = [_picture(plot, labels) for plot in plots]
    for name in ("x", "y"):
        axes: list[Axis] = [getattr(picture, name) for picture in pictures]
        low, high = min(axis.low for axis in axes), max(axis.high for axis in axes)
        if all(axis.high - axis.low > (high - low) / 4 for axis in axes):
            shared = {name: axes[0]._replace(low=low, high=high)}
            pictures = [picture._replace(**shared) for picture in pictures]  # type: ignore[arg-type]
    return pictures


def _drawn(result: Plot | Plots) -> list[Plot]:
    return [result] if isinstance(result, Plot) else [p for p in result if isinstance(p, Plot)]


def _lines(plot: Plot) -> list[Line]:
    return [plot.line] if plot.line else plot.lines or []


def _picture(plot: Plot, labels: list[str | None]) -> Picture:
    points, lines, dates = plot.points, _lines(plot), plot.dates or ()
    # A band may be far wider than the data, and a curve may run off to a pole.
    low, high = min(points.y), max(points.y)
    spare = (high - low) * (2 if plot.kind == "means" else 0.5) or math.inf
    heights = [min(max(y, low - spare), high + spare) for y in reach(lines)]
    caption = f"{'Marks' if plot.x_levels else 'Lines' if lines[1:] else 'Line'}: {plot.caption}."
    if any(line.low for line in lines):
        caption += f" {'Bars' if plot.x_levels else 'Band'}: {percent(plot.level, 6)} confidence."
    return Picture(
        plot.title,
        caption.replace(" = ", "\u00a0=\u00a0"),
        named_axis(plot.x_label, plot.x_levels)
        if plot.x_levels
        else axis_over(plot.x_label, [*points.x, *(x for c in lines for x in c.x)], "x" in dates),
        axis_over(plot.y_label, [low, high, *heights], "y" in dates),
        _layers(plot, labels),
        panel=pairs(plot.group or {}),
    )


def _layers(plot: Plot, labels: list[str | None]) -> list[Layer]:
    points, lines, layers = plot.points, _lines(plot), []
    for number, line in enumerate(lines):
        own = [at for at in range(len(points.x)) if not points.line or points.line[at] == number]
        x = [points.x[at] for at in own]
        if plot.x_levels:  # Side by side within a level, and spread so that they can be counted.
            width = _LEVEL_WIDTH / len(lines)
            shift, jitter = width * (number - (len(lines) - 1) / 2), width * (plot.kind != "means")
            x = [v + shift + 0.8 * jitter * (at * 0.618034 % 1 - 0.5) for at, v in enumerate(x)]
            line = replace(line, x=[v + shift for v in line.x])
        counts = points.count and [points.count[at] for at in own]
        series = labels.index(line.label) if line.label else None
        layers += [
            Layer("points", Curve(x=x, y=[points.y[at] for at in own], count=counts), series),
            Layer("estimates" if plot.x_levels else "line", line, series, line.label or ""),
        ]
    return layers


def plot_records(result: Plot | Plots) -> Records:
    plots, rows = _drawn(result), []
    for plot in plots:
        points, group = plot.points, (plot.group or {}).values()
        for at, (x, y) in enumerate(zip(points.x, points.y, strict=True)):
            line = [plot.lines[points.line[at] if points.line else 0].label] if plot.lines else []
            across = plot.x_levels[round(x)] if plot.x_levels else x
            rows.append([*group, across, y, points.count[at] if points.count else 1, *line])
    return [*(plots[0].group or {}), "x", "y", "count", *["line"] * bool(plots[0].lines)], rows
