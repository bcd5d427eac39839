"""The result of `report`."""

from olscli.results import Result
from olscli.results.check import Checkup
from olscli.results.explain import Explanation
from olscli.results.plot import CoefficientPlot, Plot


class Report(Result, frozen=True, kw_only=True):
    layout = "report"

    title: str
    command: str
    version: str
    data: str
    fit: Explanation
    plot: Plot | None = None
    coefficients: CoefficientPlot | None = None
    check: Checkup | None = None
    residuals: Plot | None = None
    qq: Plot | None = None
    omitted: dict[str, str]  # plot or check, and why it could not be made
