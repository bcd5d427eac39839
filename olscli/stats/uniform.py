"""A uniform x of mean 0 and variance 1. Importing scipy is slow, so it waits until it is used."""

import math

import numpy as np

from olscli.stats.arrays import Floats

CORRELATION = math.sqrt(3 / math.pi)  # of `from_normal` with its argument
_HALF_RANGE = math.sqrt(3)
_STEP, _POINTS = 0.25, 2_000


def from_normal(values: Floats) -> Floats:
    from scipy.special import erf

    found: Floats = _HALF_RANGE * erf(values / math.sqrt(2))
    return found


def inverse_moments(n: int) -> tuple[float, float]:
    """E(1/Sxx) and E(x̄²/Sxx) for n > 3 values.

    1/S = ∫ exp(−tS) dt, and exp(−t·Sxx) = √(nt/π) ∫ Π exp(−t(x − m)²) dm, whose factors are
    independent. Given the values, m is normal with mean x̄ and variance 1/(2nt).
    """
    from scipy.special import erf

    t = np.exp(np.arange(math.log(1e-6 / n), math.log(1e10), _STEP))[:, None]
    reach = _HALF_RANGE + 6 / np.sqrt(n * t)
    m, root = reach * (np.arange(_POINTS) + 0.5) / _POINTS, np.sqrt(t)
    factor = erf(root * (_HALF_RANGE - m)) + erf(root * (_HALF_RANGE + m))
    factor *= math.sqrt(math.pi) / (4 * _HALF_RANGE * root)
    density = np.sqrt(n * t / math.pi) * factor**n * (2 * reach / _POINTS) * (t * _STEP)
    return float(density.sum()), float((density * (m * m - 1 / (2 * n * t))).sum())
