"""What was asked."""

from typing import Any, NamedTuple

# Each kind of standard error, and its class in estimation/covariances.
ERRORS = {
    "classical": "classical.Classical",
    **dict.fromkeys(("hc0", "hc1", "hc2", "hc3"), "heteroskedastic.Heteroskedastic"),
    "cluster": "cluster.Clustered",
    "cr2": "cr2.BiasReduced",
    "cr3": "cr3.Jackknife",
    "dk": "driscoll_kraay.DriscollKraay",
    "hac": "newey_west.NeweyWest",
}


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
    paths: tuple[Any, ...]  # or data frames
    reading: Reading = Reading()


class Adoption(NamedTuple):
    """The column that says when units are treated. It is read before any row is dropped."""

    column: str
    by_cohort: bool  # whether it holds the first treated period, or else 0 and 1


class Spec(NamedTuple):
    """One model, in the user's words. With neither `y` nor `formula`, the data's two columns."""

    y: str | None = None
    x: tuple[str, ...] = ()
    formula: str | None = None
    endogenous: tuple[str, ...] = ()
    instruments: tuple[str, ...] = ()
    log_y: bool = False
    log_x: bool = False
    intercept: bool | None = None  # None leaves it to the formula
    where: str | None = None
    weights: str | None = None
    frequency: str | None = None
    absorb: tuple[str, ...] = ()
    references: tuple[str, ...] = ()  # each COL=LEVEL
    by: tuple[str, ...] = ()
    unit: str | None = None
    time: str | None = None
    step: str | None = None
    se: str | None = None  # None leaves it to `clusters`
    clusters: tuple[str, ...] = ()
    lags: int | None = None
    level: float = 0.95
    # What a command adds:
    treatment: str | None = None  # a category that goes before the terms
    keys: tuple[str, ...] = ()  # further columns of labels, such as an experiment's blocks
    adoption: Adoption | None = None  # with effects for `unit` and `time`
    ordered: bool = False  # whether it uses `unit` and `time` itself
    variables: bool = False  # whether to keep the columns inside terms, such as x in log(x)
    lags_beside: bool = False  # whether another model of the same call has lags
    own_rows: bool = False  # whether rows that lack only this y still serve the other models


class Experiment(NamedTuple):
    control: str | None
    permutations: int | None
    seed: int


class Population(NamedTuple):
    """y = beta0 + beta1·x + u, for `simulate`."""

    beta0: float = 1.0
    beta1: float = 0.5
    sigma: float = 1.0
    x_mean: float = 1.0
    x_sd: float = 1.0
    heteroskedastic: bool = False
    endogeneity: float = 0.0
    errors: str = "normal"  # or skewed, or heavy
    instrument: float | None = None  # its correlation with x
    x_range: tuple[float, float] | None = None  # if x is uniform


class Trials(NamedTuple):
    """The samples that `simulate` draws, and how each is fitted."""

    sizes: list[int]
    reps: int
    seed: int
    intercept: bool
    se: str
    level: float
