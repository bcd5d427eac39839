"""The result of `fit`. Its JSON is a stored format: a key may be added, but never changed."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, UnsetType

from olscli.results import Estimate, Record, Result
from olscli.results.bootstrap import Resampling
from olscli.results.instruments import Endogeneity, FirstStage, Overidentification


class Account(Result, frozen=True, kw_only=True):
    """Which rows were used, and how the errors were computed."""

    group: dict[str, object] | None = None
    y: str
    se_type: str
    level: float
    n: int
    rows_dropped: dict[str, int]
    where: str | None = None
    missing_values: dict[str, dict[str, int]] | None = None
    weights: str | None = None
    frequency: str | None = None
    clusters: dict[str, int] | None = None
    lags: int | None = None
    time: str | None = None
    step: str | None = None
    value_labels: dict[str, dict[str, str]] | None = None  # column: code: text


class Hypothesis(Record, frozen=True):
    hypothesis: str
    f: float
    p: float
    df: int
    df_residual: float
    t: float | None = None  # of a one-sided test, whose p is one-sided too


class Derived(Estimate, frozen=True, kw_only=True):
    """A function of the coefficients."""

    expression: str


class Summary(Account, frozen=True, kw_only=True):
    """The coefficients and the measures of one fit."""

    layout = "fit"

    model: str
    coefficients: dict[str, Estimate]
    df_explained: int
    df_residual: int
    mean_y: float | None = None  # absent from the files of release 0.1.0
    sst_total: float
    sse_explained: float
    ssr_residual: float
    sigma: float
    r_squared: float
    adj_r_squared: float
    f: float
    f_p: float
    f_df: tuple[int, float]
    log_likelihood: float
    aic: float
    bic: float
    r_squared_centered: float | None = None
    r_squared_within: float | None = None
    absorbed: dict[str, int] | None = None
    references: dict[str, str] | None = None
    case_matters: bool | None = None  # The data has columns such as x and X.
    instruments: list[str] | None = None  # the excluded ones that were used
    first_stage: dict[str, FirstStage] | None = None
    endogeneity: Endogeneity | None = None
    overidentification: Overidentification | UnsetType | None = UNSET  # null if exactly identified
    anderson_rubin: list[tuple[float, float]] | None = None  # An open end is infinite, and so null.
    ols: dict[str, Estimate] | None = None  # the endogenous terms, by least squares
    bootstrap: Resampling | None = None
    seed: int | None = None
    tests: list[Hypothesis] | None = None
    estimates: list[Derived] | None = None
    vcov: dict[str, dict[str, float]] | None = None


class Failure(Result, frozen=True, kw_only=True):
    """A group that could not be fitted."""

    group: dict[str, object]
    n: int
    error: str

    @staticmethod
    def of(account: Mapping[str, Any], error: str) -> "Failure":
        return Failure(group=account["group"], n=account["n"], error=error, notes=[])
