"""The result of `describe`."""

from olscli.results import Record, Result


class ColumnSummary(Record, frozen=True):
    type: str
    n: int
    missing: int
    mean: float | str | None
    sd: float | None
    min: float | str | None
    max: float | str | None
    q1: float | str | None
    median: float | str | None
    q3: float | str | None
    most_common: dict[str, int] | None = None


class Description(Result, frozen=True, kw_only=True):
    layout = "describe"

    rows: int
    read: dict[str, object]
    columns: dict[str, ColumnSummary]
    rows_left_out: int | None = None  # by --where
    correlations: dict[str, dict[str, float]] | None = None  # if columns were chosen
