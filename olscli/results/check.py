"""The result of `check`."""

from olscli.results import Estimate, Record, Result
from olscli.results.fit import Summary


class Test(Record, frozen=True):
    statistic: float
    p: float
    df: list[int] | None = None


class Finding(Record, frozen=True):
    topic: str
    verdict: str  # ok, warning or untested
    message: str


class Influence(Record, frozen=True):
    line: int
    file: str
    place: str
    cooks_distance: float
    leverage: float
    studentized_residual: float


class Inflation(Record, frozen=True):
    """Of a whole term."""

    gvif: float
    df: int
    per_df: float  # gvif^(1/df), which is on the scale of a VIF


class Checkup(Result, frozen=True, kw_only=True):
    layout = "check"

    fit: Summary
    tests: dict[str, Test]
    vif: dict[str, float]
    gvif: dict[str, Inflation]
    std_errors: dict[str, dict[str, float]]
    influential: list[Influence]
    without_top: dict[str, Estimate] | None
    findings: list[Finding]
