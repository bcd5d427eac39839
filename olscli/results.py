"""What came out. These are the JSON documents; NaN is written as null."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from msgspec import Struct

SCHEMA_VERSION = 1
INTERCEPT = "(Intercept)"


class Note(Struct, frozen=True):
    code: str
    message: str


def distinct_notes(notes: Iterable[Note]) -> list[Note]:
    return list(dict.fromkeys(notes))


class Estimate(TypedDict):
    estimate: float
    std_error: float
    t: float
    p: float
    ci_low: float
    ci_high: float
    per_sd: NotRequired[float]
    beta: NotRequired[float]


class Hypothesis(TypedDict):
    hypothesis: str
    f: float
    p: float
    df: int
    df_residual: int


class Result(TypedDict):
    schema_version: int
    notes: list[Note]


class Account(Result):
    """Which rows were used, and how the errors were computed."""

    group: NotRequired[dict[str, object]]
    y: str
    se_type: str
    level: float
    n: int
    rows_dropped: dict[str, int]
    missing_values: NotRequired[dict[str, dict[str, int]]]
    weights: NotRequired[str]
    clusters: NotRequired[dict[str, int]]
    lags: NotRequired[int]


class Fit(Account):
    model: str
    df_residual: int
    df_explained: int
    coefficients: dict[str, Estimate]
    sst_total: float
    sse_explained: float
    ssr_residual: float
    sigma: float
    r_squared: float
    adj_r_squared: float
    f: float
    f_p: float
    f_df: tuple[int, int]
    log_likelihood: float
    aic: float
    bic: float
    r_squared_centered: NotRequired[float]
    r_squared_within: NotRequired[float]
    absorbed: NotRequired[dict[str, int]]
    references: NotRequired[dict[str, str]]
    tests: NotRequired[list[Hypothesis]]
    vcov: NotRequired[dict[str, dict[str, float]]]


class Failure(Result):
    """A group that could not be fitted."""

    group: dict[str, object]
    n: int
    error: str


class ColumnSummary(TypedDict):
    type: str
    n: int
    missing: int
    mean: float | str | None
    sd: float | None
    min: float | str | None
    max: float | str | None
    most_common: NotRequired[dict[str, int]]


class Description(Result):
    rows: int
    read: dict[str, object]
    columns: dict[str, ColumnSummary]


class Side(TypedDict):
    label: str
    n: int
    mean: float


class Effect(TypedDict):
    sentence: str
    percent: float | None
    groups: NotRequired[list[Side]]
    turning_point: NotRequired[float]


class Explanation(Fit):
    effects: dict[str, Effect]
    remarks: list[str]
    steps: NotRequired[dict[str, float]]
    deviations: NotRequired[list[dict[str, float]]]


class Test(TypedDict):
    statistic: float
    p: float
    df: NotRequired[list[int]]


class Finding(TypedDict):
    topic: str
    verdict: str  # ok, warning or untested
    message: str


class Influence(TypedDict):
    line: int
    file: str
    place: str
    cooks_distance: float
    leverage: float
    studentized_residual: float


class Checkup(Result):
    fit: Fit
    tests: dict[str, Test]
    vif: dict[str, float]
    std_errors: dict[str, dict[str, float]]
    influential: list[Influence]
    without_top: dict[str, Estimate] | None
    findings: list[Finding]


class Curve(TypedDict):
    x: list[float]
    y: list[float]
    low: NotRequired[list[float]]
    high: NotRequired[list[float]]
    count: NotRequired[list[int]]


class Plot(Result):
    kind: str
    title: str
    x_label: str
    y_label: str
    caption: str
    level: float
    n: int
    points: Curve
    line: Curve


class Prediction(TypedDict):
    at: dict[str, object]
    prediction: float
    ci_low: float
    ci_high: float
    pi_low: float
    pi_high: float
    median: NotRequired[float]


class Predictions(Result):
    y: str
    level: float
    predictions: list[Prediction]
    smearing: NotRequired[float]


class Form(TypedDict):
    form: str
    r_squared_y: float
    rmse_y: float


class Comparison(Result):
    models: list[Fit]
    forms: NotRequired[list[Form]]


class Arm(TypedDict):
    treated: Side
    ate: Estimate
    permutation_p: NotRequired[float]
    permutations: NotRequired[int]
    permutations_exact: NotRequired[bool]
    balance: NotRequired[dict[str, dict[str, float]]]


class Treatment(Account, Arm):
    """The first arm's results stand at the top level as well."""

    treatment: str
    control: Side
    arms: list[Arm]
    seed: NotRequired[int]


class Sampling(TypedDict):
    true: float
    mean_estimate: float
    bias: float
    bias_mc_error: float
    sd_estimate: float
    mean_std_error: float
    theoretical_sd: float
    coverage: float


class Run(TypedDict):
    n: int
    slope: Sampling
    intercept: Sampling | None
    error_variance: dict[str, float]
    split_means: dict[str, float]
    histogram: Curve


class Simulation(Result, Run):
    """The first sample size's results stand at the top level as well."""

    seed: int
    reps: int
    model: str
    se_type: str
    level: float
    population: dict[str, object]
    runs: list[Run]
    remarks: list[str]
