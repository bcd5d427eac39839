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


class TwoStage(Record, frozen=True):
    """The slope by two-stage least squares. With one instrument it has no mean, only a median."""

    true: float
    median_estimate: float
    median_bias: float
    spread: float  # the SD of a normal distribution with the same quartiles
    median_std_error: float
    theoretical_sd: float  # in large samples
    coverage: float
    anderson_rubin_coverage: float
    anderson_rubin_unbounded: float
    median_first_stage_f: float
    weak: float  # the share of samples that `fit` would warn about
    histogram: Curve


class Run(Record, frozen=True):
    n: int
    slope: Sampling
    intercept: Sampling | None
    error_variance: dict[str, float]
    split_means: dict[str, float]
    histogram: Curve
    two_stage: TwoStage | None = None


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
    two_stage: TwoStage | None = None
    runs: list[Run]
    remarks: list[str]
