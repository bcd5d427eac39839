"""The tests that come with two-stage least squares."""

from olscli.results import Record

WEAK_F = 10  # Staiger and Stock's rule of thumb for a first stage


class FirstStage(Record, frozen=True):
    """The test that the excluded instruments add nothing to the fit of one endogenous term."""

    f: float
    p: float
    df: int
    df_residual: int
    partial_r_squared: float
    conditional_f: float | None = None  # given the other endogenous terms, if there are any


class Endogeneity(Record, frozen=True):
    """Wu and Hausman's test that least squares would do."""

    f: float
    p: float
    df: int
    df_residual: int


class Overidentification(Record, frozen=True):
    """The test that the instruments agree."""

    test: str  # sargan or hansen
    statistic: float
    p: float
    df: int
