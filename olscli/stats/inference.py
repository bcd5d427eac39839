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
    df: Floats | Ints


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


def estimates(estimate: Floats, variance: Floats, df: Floats | Ints, level: float) -> Estimates:
    """`df` is (groups, 1), or has a value for each estimate."""
    error = np.sqrt(variance)
    t, margin = ratio(estimate, error), t_critical(level, df) * error
    return Estimates(estimate, error, t, t_tails(t, df), estimate - margin, estimate + margin, df)


def variances(solution: Solution, covariance: Covariance) -> Floats:
    """Of each column's coefficient; NaN where there is none."""
    known = solution.kept if covariance.lone is None else solution.kept & ~covariance.lone
    return np.where(known, covariance.of_combinations(solution.root.mT), np.nan)


def coefficients(solution: Solution, covariance: Covariance, level: float) -> Estimates:
    values = np.where(solution.kept, solution.coefficients, np.nan)
    df = _df(covariance, solution.root.mT)
    return estimates(values, variances(solution, covariance), df, level)


def combinations(
    solution: Solution, covariance: Covariance, weights: Floats, level: float
) -> Estimates:
    """Inference on weighted sums of coefficients, given as (groups, sums, columns)."""
    whitened = weights @ solution.root.mT
    variance = np.where(covariance.blind_to(weights), np.nan, covariance.of_combinations(whitened))
    values = times(weights, solution.coefficients)
    return estimates(values, variance, _df(covariance, whitened), level)


def _df(covariance: Covariance, whitened: Floats) -> Floats | Ints:
    return covariance.own_df(whitened) if covariance.own_df else covariance.df[:, None]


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
    middle = sandwich(beyond, covariance.middle)
    f = wald(times(beyond, solution.projection), middle, rank, covariance.floor)
    return np.where(
        (np.isnan(variances(solution, covariance)) & solution.kept)[:, 1:].any(1), np.nan, f
    )


def linear_test(
    solution: Solution, covariance: Covariance, weights: Floats, targets: Floats
) -> tuple[Floats, Floats, Floats | Ints]:
    """F, p and the denominator's df for independent restrictions: weights · b = targets.

    One restriction takes the degrees of freedom of its t, so that the two tests agree.
    """
    testable = ~((weights != 0).any(axis=0) & ~solution.kept).any(axis=1)
    basis, triangle = np.linalg.qr(solution.root @ weights.T)
    triangle[~testable] = np.eye(len(targets))
    gap = solution.coefficients @ weights.T - targets
    whitened = np.linalg.solve(triangle.mT, gap[:, :, None])[:, :, 0]
    rank = np.full(len(testable), len(targets))
    f = wald(whitened, sandwich(basis.mT, covariance.middle), rank, covariance.floor)
    if len(targets) > 1:
        covariance = covariance._replace(own_df=None)
    each = combinations(solution, covariance, weights[None].repeat(len(f), axis=0), 0.5)
    f = np.where(testable & ~np.isnan(each.std_error).any(axis=1), f, np.nan)
    return f, f_tail(f, rank, each.df[:, 0]), each.df[:, 0]
