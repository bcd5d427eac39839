"""Tails and quantiles of t, F and χ², accurate far out. Importing scipy would cost 70 ms a run."""

import math
from typing import Any

import numpy as np

from olscli.stats.arrays import Floats, slices

_IN_CACHE = 16_384


def t_tails(t: Any, df: Any) -> Floats:
    """P(|T| > |t|)."""
    return f_tail(np.square(np.clip(t, -1e150, 1e150)), 1, df)


def f_tail(f: Any, df1: Any, df2: Any) -> Floats:
    """P(F > f); NaN where it is undefined."""
    a, b = np.broadcast_arrays(np.asarray(df2, float) / 2, np.asarray(df1, float) / 2)
    f, a, b, log_beta = np.broadcast_arrays(np.asarray(f, float), a, b, _log_beta(a, b))
    valid = ~np.isnan(log_beta)
    tail = np.where(valid & (f == 0), 1.0, np.nan)
    valid &= (f > 0) & np.isfinite(f)
    f, a, b, log_beta = f[valid], a[valid], b[valid], log_beta[valid]
    for some in slices(len(f), _IN_CACHE):
        f[some] = _beta(a[some], b[some], f[some] * b[some] / a[some], log_beta[some])
    tail[valid] = f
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


def _beta(a: Floats, b: Floats, odds: Floats, log_beta: Floats) -> Floats:
    """The regularised incomplete beta function at x = 1 / (1 + odds)."""
    x, y = 1 / (1 + odds), odds / (1 + odds)
    front = np.exp(-a * np.log1p(odds) - b * np.log1p(1 / odds) - log_beta)
    flip = y * (a + 1) < x * (b + 1)  # The fraction converges on the near side of the mean.
    part = front / _fraction(*np.where(flip, [b, a, y, x], [a, b, x, y]))
    return np.where(flip, 1 - part, part)


def _fraction(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """DiDonato and Morris's continued fraction (1992), by Lentz's method."""
    gap: Floats = a * y - b * x + 1
    value: Floats = a * gap / (a + 1)
    c, d = value, np.zeros_like(value)
    found, left = np.empty_like(value), np.arange(len(value))
    for m in range(1, 100_000):
        reach = x / (a + (2 * m - 1))
        shrink = m * (b - m) * reach
        top = (a + (m - 1)) * (a + b + (m - 1)) * shrink * reach
        bottom = m + shrink + (a + m) * (gap + m * (1 + y)) / (a + (2 * m + 1))
        c, d = bottom + top / c, 1 / (bottom + top * d)
        value = value * c * d
        if m % 4 == 0:
            found[left] = value
            if not len(going := np.flatnonzero(np.abs(c * d - 1) >= 2e-15)):
                break
            state = (a, b, x, y, gap, value, c, d)
            left, (a, b, x, y, gap, value, c, d) = left[going], (v[going] for v in state)
    return found


def _log_beta(a: Floats, b: Floats) -> Floats:
    """NaN unless both are positive. Many groups share a few degrees of freedom."""
    (firsts, i), (seconds, j) = (np.unique(v, return_inverse=True) for v in (a, b))
    pairs, inverse = np.unique(i * len(seconds) + j, return_inverse=True)
    each = zip(
        firsts[pairs // len(seconds)].tolist(), seconds[pairs % len(seconds)].tolist(), strict=True
    )
    found = [_one_log_beta(*sorted(pair)) if pair[0] > 0 < pair[1] else math.nan for pair in each]
    return np.array(found)[inverse]


def _one_log_beta(small: float, large: float) -> float:
    total = small + large
    if large < 100:
        return math.lgamma(small) + math.lgamma(large) - math.lgamma(total)

    def remainder(z: float) -> float:
        return (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z

    # Stirling's series for log Γ(large) − log Γ(total), whose leading terms cancel.
    difference = small - small * math.log(total) - (large - 0.5) * math.log1p(small / large)
    return math.lgamma(small) + difference + remainder(large) - remainder(total)
