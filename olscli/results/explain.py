"""The result of `explain`."""

from olscli.results import Estimate, Record, Side
from olscli.results.fit import Summary


class Effect(Record, frozen=True):
    sentence: str
    percent: float | None
    groups: list[Side] | None = None
    turning_point: float | None = None
    turning: Estimate | None = None  # the same, with its error and interval
    percentage_points: float | None = None  # if y is 0 or 1


class Explanation(Summary, frozen=True, kw_only=True):
    layout = "explain"

    effects: dict[str, Effect]
    remarks: list[str]
    steps: dict[str, float] | None = None
    deviations: list[dict[str, float]] | None = None
