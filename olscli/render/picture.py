"""What is to be drawn, apart from whether it is drawn in characters or as a figure."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from olscli.render.document import Chart
from olscli.results import Curve, Estimate


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    dates: bool = False  # in days since 1970-01-01
    names: Sequence[str] = ()  # what 0, 1, ... stand for
    whole: bool = False  # ticks at whole numbers only


class Layer(NamedTuple):
    """A line's `low` and `high` are its band, and an estimate's its interval."""

    shape: Literal["points", "line", "estimates", "bars"]
    curve: Curve
    series: int | None = None  # picks the colour, if there are several
    label: str = ""  # for the legend


class Rule(NamedTuple):
    """A line across the picture, at a value of x or y."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""


class Picture(NamedTuple):
    title: str
    caption: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    rules: Sequence[Rule] = ()
    panel: str = ""  # its own name, as one of several
    sideways: bool = False  # x is a list of names that runs down the page, and y runs across
    lines: int = 17  # its height in a terminal


def chart(picture: Picture) -> Chart:
    """As a part of a document, whose heading and text stand for the title and caption."""

    def draw(width: int, ascii_only: bool, colour: bool) -> str:
        from olscli.render import charts

        return charts.draw(picture, width, ascii_only, colour)

    def image(format_: str) -> bytes | None:
        from olscli.render import figures

        return figures.inset(picture, format_)

    return Chart(draw, image)


def axis_over(label: str, values: Iterable[float], dates: bool = False) -> Axis:
    """With some room, so that the outermost points do not sit on the frame."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    if high - low <= 1e-13 * abs(low):
        room = 1.0 if dates else 0.1 * abs(low) or 1.0
    else:
        room = 0.03 * (high - low)
    return Axis(label, low - room, high + room, dates)


def named_axis(label: str, names: Sequence[str]) -> Axis:
    return Axis(label, -0.5, len(names) - 0.5, names=names)


def estimates(at: Sequence[float], found: Sequence[Estimate]) -> Curve:
    low, high = [e.ci_low for e in found], [e.ci_high for e in found]
    return Curve(x=list(at), y=[e.estimate for e in found], low=low, high=high)


def reach(curves: Iterable[Curve]) -> list[float]:
    """Every y, with the ends of the bands and intervals."""
    return [y for c in curves for ys in (c.y, c.low, c.high) for y in ys or ()]
