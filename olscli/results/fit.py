"""The result of `fit`. Its JSON is a stored format: a key may be added, but never changed."""

from olscli.results import Estimate, Record, Result


class Account(Result, frozen=True, kw_only=True):
    """Which rows were used, and how the errors were computed."""

    group: dict[str, object] | None = None
    y: str
    se_type: str
    level: float
    n: int
    rows_dropped: dict[str, int]
    missing_values: dict[str, dict[str, int]] | None = None
    weights: str | None = None
    frequency: str | None = None
    clusters: dict[str, int] | None = None
    lags: int | None = None
    time: str | None = None
    step: str | None = None


class Hypothesis(Record, frozen=True):
    hypothesis: str
    f: float
    p: float
    df: int
    df_residual: float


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
    tests: list[Hypothesis] | None = None
    vcov: dict[str, dict[str, float]] | None = None


class Failure(Result, frozen=True, kw_only=True):
    """A group that could not be fitted."""

    group: dict[str, object]
    n: int
    error: str
