"""The results of `plot`."""

from olscli.results import Curve, Estimate, Record, Result


class Line(Curve, frozen=True):
    label: str | None = None  # if there are several


class Dots(Curve, frozen=True):
    line: list[int] | None = None  # the one of `lines` that each belongs to


class Plot(Result, frozen=True, kw_only=True):
    layout = "plot"

    group: dict[str, object] | None = None
    kind: str
    title: str
    x_label: str
    y_label: str
    caption: str
    level: float
    n: int
    points: Dots
    line: Line | None = None
    lines: list[Line] | None = None  # instead, for an interaction
    x_levels: list[str] | None = None  # what x = 0, 1, ... stand for
    dates: list[str] | None = None  # the axes, x or y, that are in days since 1970-01-01


class Series(Record, frozen=True):
    """Of one model, outcome or group."""

    label: str
    n: int
    coefficients: dict[str, Estimate]


class CoefficientPlot(Result, frozen=True, kw_only=True):
    layout = "coefficients"

    kind: str
    title: str
    caption: str
    level: float
    terms: list[str]
    series: list[Series]
