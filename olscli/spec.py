"""What was asked."""

from typing import NamedTuple


class Reading(NamedTuple):
    """How to read the files. None leaves a choice to the reader."""

    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    header: bool = True
    na: tuple[str, ...] = ()
    default_na: bool = True
    date_format: str | None = None
    sheet: str | None = None
    lines: tuple[int | None, int | None] | None = None  # the data's first and last, from 1
    spellings: str | None = None  # exact or merged


class Data(NamedTuple):
    paths: tuple[str, ...]
    reading: Reading = Reading()
    scheduler: str | None = None


class Inference(NamedTuple):
    se: str = "classical"  # or hc0 to hc3, hac, cluster
    clusters: tuple[str, ...] = ()
    lags: int | None = None
    time: str | None = None
    level: float = 0.95


class Spec(NamedTuple):
    """One model, in the user's words. Either `y` or `formula` is set."""

    y: str | None = None
    x: tuple[str, ...] = ()
    formula: str | None = None
    log_y: bool = False
    log_x: bool = False
    intercept: bool | None = None  # None leaves it to the formula
    where: str | None = None
    weights: str | None = None
    absorb: tuple[str, ...] = ()
    references: tuple[str, ...] = ()  # each COL=LEVEL
    by: tuple[str, ...] = ()
    inference: Inference = Inference()
    treatment: str | None = None  # a category that goes before the terms


class Experiment(NamedTuple):
    treatment: str
    control: str | None
    permutations: int | None
    seed: int


class Population(NamedTuple):
    """y = beta0 + beta1·x + u, for `simulate`."""

    beta0: float
    beta1: float
    sigma: float
    x_mean: float
    x_sd: float
    heteroskedastic: bool
    endogeneity: float
    errors: str  # normal, skewed or heavy
