"""The result of `plot`."""

from olscli.results import Curve, Result


class Plot(Result, frozen=True, kw_only=True):
    layout = "plot"

    kind: str
    title: str
    x_label: str
    y_label: str
    caption: str
    level: float
    n: int
    points: Curve
    line: Curve
