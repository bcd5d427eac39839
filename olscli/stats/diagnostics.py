"""Tests on residuals, and the influence of single rows."""

import math

import numpy as np

from olscli.stats.arrays import Floats, ratio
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


def durbin_watson_p(statistic: float, n: int, basis: Floats | None) -> float:
    """P(DW ≤ statistic) for independent normal errors; `basis` holds X's orthonormal columns.

    As in R's lmtest: exact below 100 rows, and then normal with the exact mean and variance.
    Without a basis, the large-sample normal with mean 2 and variance 4/n.
    """
    mean, variance = 2.0, 4 / n
    if basis is not None:
        df, steps = n - len(basis), np.diff(basis, axis=1)
        if df < 2:
            return math.nan
        if n < 100:
            residual_space = np.linalg.svd(basis)[2][len(basis) :]
            roots = np.linalg.svd(np.diff(residual_space, axis=1), compute_uv=False) ** 2
            return _below_zero(roots - statistic)
        first = 2 * (n - 1) - (steps**2).sum()
        bends = np.diff(steps, axis=1, prepend=0, append=0)
        second = 2 * (3 * n - 4) - 2 * (bends**2).sum() + ((steps @ steps.T) ** 2).sum()
        mean = first / df
        variance = 2 * (second - first * mean) / (df * (df + 2))
    return math.erfc((mean - statistic) / math.sqrt(2 * variance)) / 2


def _below_zero(weights: Floats) -> float:
    """P(Σ weight·χ²₁ < 0) by Imhof's integral, with the trapezoid rule in log u."""
    step = 0.05
    scaled = np.exp(np.arange(-35, 35, step))[:, None] * weights
    terms = np.sin(np.arctan(scaled).sum(axis=1) / 2) * np.exp(-np.log1p(scaled**2).sum(axis=1) / 4)
    return min(max(0.5 - float(terms.sum()) * step / math.pi, 0.0), 1.0)
