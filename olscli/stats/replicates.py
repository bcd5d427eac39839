"""The slope of y on x in many samples at once. Each sample is a group to the engine."""

import numpy as np

from olscli.stats import covariance, inference
from olscli.stats.arrays import Floats
from olscli.stats.covariance import Covariance
from olscli.stats.exclusion import Exclusion
from olscli.stats.moments import summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution, solve
from olscli.stats.stream import Stream
from olscli.stats.two_stage import reduced_form, second_stage


def least_squares(x: Floats, y: Floats, intercept: bool, se: str) -> dict[str, Floats]:
    """One value of each kind for each sample. x and y are (samples, n)."""
    rows, used = _rows(x, y), np.tile([intercept, True, True], (len(x), 1))
    solution = solve(summarise(Stream.of(rows), rows.shape, used), used)
    errors = np.sqrt(inference.variances(solution, _covariance(rows, solution, se)))
    values = np.where(solution.kept, solution.coefficients, np.nan)
    return {
        "intercept": values[:, 0],
        "slope": values[:, 1],
        "intercept_std_error": errors[:, 0],
        "slope_std_error": errors[:, 1],
        "sigma_squared": solution.ssr / (x.shape[1] - solution.kept.sum(axis=1)),
        "split_means_slope": _split_means(x, y),
    }


def two_stages(
    x: Floats, z: Floats, y: Floats, intercept: bool, se: str, true: float
) -> dict[str, Floats]:
    """The same with an instrument, and Anderson and Rubin's test of the true slope."""
    rows, samples = _rows(x, z, y), len(x)
    constant, inside, outside, outcome = np.tile(np.eye(4, dtype=bool)[:, None], (samples, 1))
    exogenous = constant & intercept | outcome
    moments = summarise(Stream.of(rows), rows.shape, exogenous | inside | outside)
    reduced = reduced_form(moments, None, exogenous, [1], outside)
    solution = second_stage(reduced, solve(moments, exogenous | inside))
    errors = np.sqrt(inference.variances(solution, _covariance(rows, solution, se)))

    def test(*weights: float) -> Exclusion:
        found = reduced.of(np.tile(weights, (samples, 1)))
        return Exclusion.of(found, _covariance(rows, found, se), outside, np.ones(samples, bool))

    return {
        "two_stage_slope": solution.coefficients[:, 1],
        "two_stage_std_error": errors[:, 1],
        "first_stage_f": test(1.0, 0.0).f(),
        "anderson_rubin_p": test(-true, 1.0).p(),
    }


def _rows(*columns: Floats) -> Rows:
    samples, n = columns[0].shape
    vectors = [np.broadcast_to(1.0, samples * n), *(column.ravel() for column in columns)]
    return Rows.of(vectors, np.arange(samples).repeat(n), samples)


def _covariance(rows: Rows, solution: Solution, se: str) -> Covariance:
    n = np.full(rows.shape[0], rows.size // rows.shape[0])
    df = n - solution.kept.sum(axis=1)
    if se == "classical":
        return covariance.classical(solution, df)
    rows = rows.minus(solution.anchor)
    hat = covariance.leverage(rows, solution) if se in ("hc2", "hc3") else None
    meat = covariance.whitened(solution, covariance.scores(rows, solution, se, hat).gram())
    return covariance.heteroskedastic(solution, meat, se, n, df)


def _split_means(x: Floats, y: Floats) -> Floats:
    """The slope between the means of the lower and upper halves of x: linear, and unbiased."""
    middle = x.shape[1] // 2
    upper = x >= np.partition(x, middle, axis=1)[:, middle, None]
    weights = upper - upper.mean(axis=1, keepdims=True)
    return np.einsum("ij,ij->i", weights, y - y[:, :1]) / np.einsum(
        "ij,ij->i", weights, x - x[:, :1]
    )
