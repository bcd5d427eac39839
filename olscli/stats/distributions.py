"""Tails and quantiles of t, F and χ², accurate far out. Importing scipy would cost 70 ms a run."""

import math
from typing import Any

import numpy as np

from olscli.stats.arrays import Floats


def t_tails(t: Any, df: Any) -> Floats:
    """P(|T| > |t|)."""
    return f_tail(np.square(np.clip(t, -1e150, 1e150)), 1, df)


def f_tail(f: Any, df1: Any, df2: Any) -> Floats:
    """P(F > f); NaN where it is undefined."""
    f, df1, df2 = np.broadcast_arrays(*(np.asarray(v, float) for v in (f, df1, df2)))
    valid = (df1 > 0) & (df2 > 0)
    tail = np.where(valid & (f == 0), 1.0, np.nan)
    valid &= (f > 0) & np.isfinite(f)
    if valid.any():
        tail[valid] = _beta(df2[valid] / 2, df1[valid] / 2, f[valid] * df1[valid] / df2[valid])
    return tail


def t_critical(level: float, df: Any) -> Floats:
    """The t with P(|T| ≤ t) = level."""
    values, inverse = np.unique(np.asarray(df, float), return_inverse=True)
    nu = np.where(values > 0, values, 1.0)
    log_beta = _log_beta(nu / 2, np.full_like(nu, 0.5))
    z = math.sqrt(-1.6 * math.log1p(-level * level))  # Pólya's guess at the normal quantile
    for _ in range(4):
        beyond = math.erfc(z / math.sqrt(2))
        z += math.log(beyond / (1 - level)) * beyond * math.exp(z * z / 2) * math.sqrt(math.pi / 2)
    t = z + (z**3 + z) / (4 * nu) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * nu**2)  # Fisher's series
    for _ in range(100):  # Newton's method on log P against log t, a concave curve
        tail = t_tails(t, nu)
        density = np.exp(-(nu + 1) / 2 * np.log1p(t * t / nu) - log_beta) / np.sqrt(nu)
        step = np.log(tail / (1 - level)) * tail / (2 * t * density)
        t = t * np.exp(step)
        if np.abs(step).max() < 1e-8:
            break
    return np.where(values > 0, t, np.nan)[inverse].reshape(np.shape(df))


def chi2_tail(statistic: float, df: int) -> float:
    """P(χ² > statistic), a finite sum for whole degrees of freedom."""
    if not (df > 0 and 0 <= statistic < math.inf):
        return math.nan
    x, half = statistic / 2, df % 2 / 2
    if x == 0:
        return 1.0
    terms = [
        math.exp((i + half) * math.log(x) - x - math.lgamma(i + half + 1)) for i in range(df // 2)
    ]
    return min(1.0, math.fsum(terms) + (math.erfc(math.sqrt(x)) if half else 0.0))


def _beta(a: Floats, b: Floats, odds: Floats) -> Floats:
    """The regularised incomplete beta function at x = 1 / (1 + odds)."""
    x, y = 1 / (1 + odds), odds / (1 + odds)
    front = np.exp(-a * np.log1p(odds) - b * np.log1p(1 / odds) - _log_beta(a, b))
    flip = y * (a + 1) < x * (b + 1)  # The fraction converges on the near side of the mean.
    part = front / _fraction(*np.where(flip, [b, a, y, x], [a, b, x, y]))
    return np.where(flip, 1 - part, part)


def _fraction(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """DiDonato and Morris's continued fraction (1992), by Lentz's method."""
    gap = a * y - b * x + 1
    value = a * gap / (a + 1)
    c, d = value, np.zeros_like(value)
    for m in range(1, 100_000):
        shrink = m * (b - m) * x / (a + 2 * m - 1)
        top = (a + m - 1) * (a + b + m - 1) * x * shrink / (a + 2 * m - 1)
        bottom = m + shrink + (a + m) * (gap + m * (1 + y)) / (a + 2 * m + 1)
        c, d = bottom + top / c, 1 / (bottom + top * d)
        value = value * c * d
        if m % 4 == 0 and np.abs(c * d - 1).max() < 2e-15:
            break
    return value


def _log_beta(a: Floats, b: Floats) -> Floats:
    pairs, inverse = np.unique(np.minimum(a, b) + 1j * np.maximum(a, b), return_inverse=True)
    return np.array([_one_log_beta(pair.real, pair.imag) for pair in pairs.tolist()])[inverse]


def _one_log_beta(small: float, large: float) -> float:
    total = small + large
    if large < 100:
        return math.lgamma(small) + math.lgamma(large) - math.lgamma(total)

    def remainder(z: float) -> float:
        return (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z

    # Stirling's series for log Γ(large) − log Γ(total), whose leading terms cancel.
    difference = small - small * math.log(total) - (large - 0.5) * math.log1p(small / large)
    return math.lgamma(small) + difference + remainder(large) - remainder(total)
