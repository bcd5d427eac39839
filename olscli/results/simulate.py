"""The result of `simulate`."""

from olscli.results import Curve, Record, Result


class Sampling(Record, frozen=True):
    true: float
    mean_estimate: float
    bias: float
    bias_mc_error: float
    sd_estimate: float
    mean_std_error: float
    theoretical_sd: float
    coverage: float


class Run(Record, frozen=True):
    n: int
    slope: Sampling
    intercept: Sampling | None
    error_variance: dict[str, float]
    split_means: dict[str, float]
    histogram: Curve


class Simulation(Result, frozen=True, kw_only=True):
    """The first sample size's results stand at the top level as well."""

    layout = "simulate"

    seed: int
    reps: int
    model: str
    se_type: str
    level: float
    population: dict[str, object]
    n: int
    slope: Sampling
    intercept: Sampling | None
    error_variance: dict[str, float]
    split_means: dict[str, float]
    histogram: Curve
    runs: list[Run]
    remarks: list[str]
