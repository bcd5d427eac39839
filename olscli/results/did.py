"""The result of `did`."""

from olscli.results import Estimate, Record
from olscli.results.fit import Account


class PreTrend(Record, frozen=True):
    """The joint test that the effects before treatment are zero."""

    f: float
    p: float
    df: int


class Units(Record, frozen=True):
    treated: int
    never_treated: int
    always_treated: int


class EventStudy(Account, frozen=True, kw_only=True):
    layout = "did"

    unit: str
    treatment: str  # the column of treatment, or of cohorts
    att: Estimate
    two_way: Estimate
    events: dict[str, Estimate]  # by periods since treatment
    pre_trend: PreTrend
    units: Units
    cohorts: dict[str, int]  # units, by the time of their first treatment
    control_cohort: str | None = None  # if no unit stays untreated
    controls: dict[str, Estimate] | None = None
    absorbed: dict[str, int]
