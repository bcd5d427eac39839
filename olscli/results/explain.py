"""The result of `explain`."""

from olscli.results import Record, Side
from olscli.results.fit import Summary


class Effect(Record, frozen=True):
    sentence: str
    percent: float | None
    groups: list[Side] | None = None
    turning_point: float | None = None


class Explanation(Summary, frozen=True, kw_only=True):
    layout = "explain"

    effects: dict[str, Effect]
    remarks: list[str]
    steps: dict[str, float] | None = None
    deviations: list[dict[str, float]] | None = None
