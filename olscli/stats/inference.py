"""From a solution and its covariance to standard errors, intervals and tests."""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, Mask, ratio, sandwich, times
from olscli.stats.covariance import Covariance, wald
from olscli.stats.distributions import f_tail, t_critical, t_tails
from olscli.stats.moments import Moments
from olscli.stats.solve import Solution, solve


class Estimates(NamedTuple):
    estimate: Floats
    std_error: Floats
    t: Floats
    p: Floats
    ci_low: Floats
    ci_high: Floats


class Decomposition(NamedTuple):
    """SST = SSE + SSR, about the mean when the terms span a constant and otherwise about zero."""

    constant: Mask
    explained: Floats
    residual: Floats
    centred_total: Floats
    level: Floats  # the constant's direction in the whitened basis; zero if it is not spanned

    @property
    def total(self) -> Floats:
        return self.explained + self.residual


def estimates(estimate: Floats, variance: Floats, df: Ints, level: float) -> Estimates:
    error = np.sqrt(variance)
    t = ratio(estimate, error)
    margin = t_critical(level, df)[:, None] * error
    return Estimates(
        estimate, error, t, t_tails(t, df[:, None]), estimate - margin, estimate + margin
    )


def coefficients(solution: Solution, covariance: Covariance) -> tuple[Floats, Floats]:
    """Each column's coefficient and its variance; NaN for the columns left out."""
    missing = np.where(solution.kept, 0.0, np.nan)
    return solution.coefficients + missing, covariance.of_combinations(solution.root.mT) + missing


def combinations(
    solution: Solution, covariance: Covariance, weights: Floats, level: float
) -> Estimates:
    """Inference on weighted sums of coefficients, given as (groups, sums, columns)."""
    variance = covariance.of_combinations(weights @ solution.root.mT)
    return estimates(times(weights, solution.coefficients), variance, covariance.df, level)


def decompose(moments: Moments, used: Mask, solution: Solution, absorbed: bool) -> Decomposition:
    projection = solution.projection
    level = np.zeros_like(projection)
    if absorbed or used[:, 0].any():
        level[:, 0] = not absorbed
        explained = (projection[:, 1:] ** 2).sum(axis=1)
        constant = np.ones(len(used), bool)
        return Decomposition(constant, explained, solution.ssr, explained + solution.ssr, level)
    used = used.copy()
    used[:, 0] = True
    wider = solve(moments, used)
    constant = wider.kept.sum(axis=1) == solution.kept.sum(axis=1)
    centred = (wider.projection[:, 1:] ** 2).sum(axis=1)
    level = times(solution.whitener, moments.about(solution.anchor).gram.high[:, 0])
    level = ratio(level, np.linalg.norm(level, axis=1, keepdims=True) * constant[:, None], 0.0)
    explained = np.where(constant, centred, (projection**2).sum(axis=1))
    return Decomposition(constant, explained, solution.ssr, centred + wider.ssr, level)


def overall_f(solution: Solution, covariance: Covariance, level: Floats, rank: Ints) -> Floats:
    """The Wald test that the terms explain nothing beyond a constant."""
    beyond = np.eye(level.shape[1]) - level[:, :, None] * level[:, None, :]
    return wald(times(beyond, solution.projection), sandwich(beyond, covariance.middle), rank)


def linear_test(
    solution: Solution, covariance: Covariance, weights: Floats, targets: Floats
) -> tuple[Floats, Floats]:
    """F and p for independent restrictions: weights · coefficients = targets."""
    testable = ~((weights != 0).any(axis=0) & ~solution.kept).any(axis=1)
    basis, triangle = np.linalg.qr(solution.root @ weights.T)
    triangle[~testable] = np.eye(len(targets))
    gap = solution.coefficients @ weights.T - targets
    whitened = np.linalg.solve(triangle.mT, gap[:, :, None])[:, :, 0]
    rank = np.full(len(testable), len(targets))
    f = np.where(testable, wald(whitened, sandwich(basis.mT, covariance.middle), rank), np.nan)
    return f, f_tail(f, rank, covariance.df)
