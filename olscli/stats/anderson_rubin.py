"""Anderson and Rubin's confidence set: each b for which the instruments do not explain y − b·d.

With g(b) the instruments' coefficients and V(b) their covariance, the F test accepts b where
Q(b) = c·V(b) − g(b)g(b)' is positive definite. Q is quadratic in b, so the set's ends are among
the real roots of its determinant, which are the eigenvalues of a companion matrix.
"""

import numpy as np

from olscli.stats.arrays import Floats, Ints, diagonal, ratio
from olscli.stats.distributions import f_tail
from olscli.stats.exclusion import Exclusion

Intervals = list[tuple[float, float]]

# Further out than this many steps, an end cannot be told from an open one.
_FAR = 1e7


def confidence_sets(
    zero: Exclusion, one: Exclusion, own: Floats, level: float
) -> list[Intervals | None]:
    """From the tests at b = 0 and b = 1, and d's own V. None where there is no test at 0."""
    known = zero.regular
    if not known.any():
        return [None] * len(known)
    df = zero.df[known]
    c = (df * f_critical(level, df, zero.df_residual[known]))[:, None, None]
    start, end = zero.estimate[known], one.estimate[known]
    at_zero = c * zero.unrepaired[known] - _outer(start)
    at_one = c * one.unrepaired[known] - _outer(end)
    square = c * own[known] - _outer(end - start)
    linear = at_one - at_zero - square
    # An instrument that a group lacks must not count against it.
    idle = diagonal(zero.unrepaired[known]) == 0
    diagonal(at_zero)[:] += idle * np.abs(at_zero).max(axis=(1, 2))[:, None]
    found = iter(_where_positive(at_zero, linear, square))
    return [next(found) if tested else None for tested in known.tolist()]


def f_critical(level: float, df1: Ints, df2: Ints) -> Floats:
    """The f with P(F ≤ f) = level, by narrowing a grid of its logarithm."""
    (top, bottom), inverse = np.unique([df1, df2], axis=1, return_inverse=True)
    low, step = np.full(len(top), -128.0), 8.0
    for _ in range(12):
        grid = low[:, None] + step * np.arange(1, 32)
        low += step * (f_tail(np.exp(grid), top[:, None], bottom[:, None]) > 1 - level).sum(axis=1)
        step /= 32
    return np.exp(low)[inverse.ravel()]


def _where_positive(constant: Floats, linear: Floats, square: Floats) -> list[Intervals]:
    groups, size, _ = constant.shape
    # The roots of 1/b, since a perfect first stage makes the square's matrix singular.
    companion = np.tile(np.eye(2 * size, k=size), (groups, 1, 1))
    companion[:, size:] = -np.linalg.pinv(constant) @ np.concatenate([square, linear], axis=2)
    inverses = np.linalg.eigvals(companion)
    real = (inverses.imag == 0) & (np.abs(inverses) > 1 / _FAR)
    roots = np.sort(ratio(np.sign(inverses.real), np.abs(inverses) * real, np.inf))
    ends = np.full((groups, 1), np.inf)
    edges = np.concatenate([-ends, roots[:, : real.sum(axis=1).max()], ends], axis=1)

    angles, inside = np.arctan(edges), np.zeros((groups, edges.shape[1] + 1), bool)
    for at, middle in enumerate(((angles[:, :-1] + angles[:, 1:]) / 2).T):
        b = np.tan(middle)[:, None, None]
        positive = np.linalg.eigvalsh(constant + b * (linear + b * square))[:, 0] > 0
        inside[:, at + 1] = np.where(edges[:, at] < edges[:, at + 1], positive, inside[:, at])
    changes = inside[:, 1:] != inside[:, :-1]
    found = (row[at].tolist() for row, at in zip(edges, changes, strict=True))
    return [list(zip(row[::2], row[1::2], strict=True)) for row in found]


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]
