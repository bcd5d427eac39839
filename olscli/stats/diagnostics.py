"""Tests on residuals, and the influence of single rows."""

import math

import numpy as np

from olscli.stats.arrays import Floats, Mask, ratio
from olscli.stats.covariance import FULL_LEVERAGE


def jarque_bera(n: int, powers: Floats) -> tuple[float, float, float]:
    """The statistic, skewness and kurtosis, from Σû, Σû², Σû³ and Σû⁴."""
    mean, second, third, fourth = (powers / n).tolist()
    variance = second - mean**2
    if not variance > 0:
        return math.nan, math.nan, math.nan
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
    return n * (skewness**2 + (kurtosis - 3) ** 2 / 4) / 6, skewness, kurtosis


def influence(
    residuals: Floats, leverage: Floats, ssr: float, k: int, df: int
) -> tuple[Floats, Floats]:
    """Cook's distance and the externally studentized residual. NaN where the leverage is 1."""
    spare = np.where(leverage < FULL_LEVERAGE, 1 - leverage, 0)
    removed = ratio(residuals**2, spare)  # what SSR loses with the row
    cook = ratio(removed * leverage * df, spare * ssr * k)
    studentized = np.sqrt(ratio(removed * (df - 1), np.maximum(ssr - removed, 1e-30 * ssr)))
    return cook, np.copysign(studentized, residuals)


def durbin_watson_p(statistic: float, basis: Floats, joined: Mask) -> float:
    """P(DW ≤ statistic) for independent normal errors; `basis` holds X's orthonormal columns.

    `joined` says which rows follow another of their unit. As in R's lmtest: exact below 100 rows,
    and then normal with the exact mean and variance.
    """
    n, pairs = basis.shape[1], int(joined.sum())
    df, steps = n - len(basis), np.diff(basis, axis=1) * joined
    if df < 2:
        return math.nan
    if n < 100:
        residual_space = np.linalg.svd(basis)[2][len(basis) :]
        roots = np.linalg.svd(np.diff(residual_space, axis=1) * joined, compute_uv=False) ** 2
        return _below_zero(roots - statistic)
    bends = np.diff(steps, axis=1, prepend=0, append=0)
    second = 4 * pairs + 2 * (joined[1:] & joined[:-1]).sum()
    second += ((steps @ steps.T) ** 2).sum() - 2 * (bends**2).sum()
    return _normal_below(statistic, 2 * pairs - (steps**2).sum(), second, df)


def rough_durbin_watson_p(statistic: float, n: int, pairs: int, within: bool) -> float:
    """As if the model held only a constant, or one for each unit if `within`."""
    units = n - pairs
    df = n - (units if within else 1)
    return _normal_below(statistic, 2 * pairs, 6 * pairs - 2 * min(units, pairs), df)


def _normal_below(statistic: float, first: float, second: float, df: int) -> float:
    """From the traces of MA and (MA)², where DW = û'Aû/û'û and M makes residuals."""
    mean = first / df
    variance = 2 * (second - first * mean) / (df * (df + 2))
    return math.erfc((mean - statistic) / math.sqrt(2 * variance)) / 2 if variance > 0 else math.nan


def _below_zero(weights: Floats) -> float:
    """P(Σ weight·χ²₁ < 0) by Imhof's integral, with the trapezoid rule in log u."""
    step = 0.05
    scaled = np.exp(np.arange(-35, 35, step))[:, None] * weights
    terms = np.sin(np.arctan(scaled).sum(axis=1) / 2) * np.exp(-np.log1p(scaled**2).sum(axis=1) / 4)
    return min(max(0.5 - float(terms.sum()) * step / math.pi, 0.0), 1.0)
