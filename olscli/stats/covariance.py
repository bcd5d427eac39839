"""The covariance of the coefficients.

Each kind is held as `middle`: the covariance in the whitened basis, where X'X is the identity.
The covariance of the coefficients is root' middle root.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, Mask, diagonal, ratio, sandwich, times
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution

FULL_LEVERAGE = 1 - 1e-10
# A sandwich loses about this share of its largest variance, or of the classical one, to rounding.
_ROUNDING = 1e-12


class Covariance(NamedTuple):
    middle: Floats  # (groups, columns, columns)
    df: Ints  # of t, and of F's denominator
    floor: Floats | None = None  # a variance no larger than this, in `middle`, is only rounding
    unrepaired: Floats | None = None  # `middle` with its negative eigenvalues
    lone: Mask | None = None  # the columns whose coefficients have no variance of this kind
    own_df: Callable[[Floats], Floats] | None = None  # of whitened combinations, if theirs differ
    unshared: Floats | None = None  # Σ vv' over the directions that one cluster alone identifies
    correction: Floats | float = 1.0  # the small-sample factor that `middle` includes

    @property
    def before_repair(self) -> Floats:
        return self.middle if self.unrepaired is None else self.unrepaired

    def of_combinations(self, whitened: Floats) -> Floats:
        """Variances of combinations, given as (groups, combinations, columns). NaN if unknown."""
        found = ((whitened @ self.middle) * whitened).sum(axis=-1)
        if self.floor is None:
            return np.maximum(found, 0)
        least = found
        if self.unrepaired is not None:
            least = ((whitened @ self.unrepaired) * whitened).sum(axis=-1)
        sound = least >= self.floor[:, None] * np.vecdot(whitened, whitened)
        return np.where(sound & ~self.rests_on_one(whitened), np.maximum(found, 0), np.nan)

    def rests_on_one(self, whitened: Floats) -> Mask:
        """Which combinations could not be estimated if some one cluster were left out."""
        if self.unshared is None:
            return np.zeros(whitened.shape[:-1], bool)
        return np.vecdot(whitened @ self.unshared, whitened) > 1e-10 * np.vecdot(whitened, whitened)

    def blind_to(self, weights: Floats) -> Mask:
        """Which combinations of coefficients hold nothing but those of lone columns."""
        if self.lone is None:
            return np.zeros(weights.shape[:-1], bool)
        held = weights != 0
        return held.any(axis=-1) & ~(held & ~self.lone[:, None]).any(axis=-1)


def classical(solution: Solution, df: Ints) -> Covariance:
    identity = np.eye(solution.kept.shape[1]) * solution.kept[:, None, :]
    return Covariance(identity * ratio(solution.ssr, df)[:, None, None], df)


def leverage(rows: Rows, solution: Solution) -> Floats:
    """h = w x'(X'WX)⁻¹x for anchored rows."""
    if solution.delicate or (rows.group is None and not rows.sparse):
        white = np.asarray(solution.whitened(rows).dense)
        plain = np.einsum("ij,ij->j", white, white)
    else:
        plain = rows.quadratic(solution.bread)
    return plain if rows.weights is None else plain * rows.weights


def scores(rows: Rows, solution: Solution, kind: str = "hc0", hat: Floats | None = None) -> Rows:
    """w·û·x for anchored rows. HC2 and HC3 inflate û by the leverage `hat`."""
    residual = solution.residuals(rows)
    if rows.weights is not None:
        residual *= rows.weights
    if hat is not None:
        residual = ratio(residual, (1 - np.minimum(hat, 1)) ** (0.5 if kind == "hc2" else 1), 0.0)
    if solution.delicate:
        rows = solution.whitened(rows)
    return rows.scaled(residual)._replace(weights=None)


def whitened(solution: Solution, meat: Floats) -> Floats:
    """Σ ss' in the whitened basis, where each s is one of the `scores` or a sum of them."""
    return meat if solution.delicate else sandwich(solution.whitener, meat)


def from_whitened(
    solution: Solution, middle: Floats, correction: Floats | float, df: Ints
) -> Covariance:
    """The sandwich around a whitened Σ ss'."""
    # A perfect fit leaves only rounding in its residuals.
    scale = np.where(df > 0, correction * (solution.ssr > 0), np.nan)
    middle = middle * scale[:, None, None]
    size = np.fmax(np.abs(diagonal(middle)).max(axis=1), ratio(solution.ssr, df))
    return Covariance(middle, df, floor=_ROUNDING * size, correction=correction)


def heteroskedastic(solution: Solution, meat: Floats, kind: str, n: Ints, df: Ints) -> Covariance:
    return from_whitened(solution, meat, ratio(n, df) if kind == "hc1" else 1.0, df)


def clustered(solution: Solution, meat: Floats, clusters: Ints, n: Ints, k: Ints) -> Covariance:
    correction = ratio(clusters, clusters - 1) * ratio(n - 1, n - k)
    return from_whitened(solution, meat, correction, clusters - 1)


def made_positive(solution: Solution, covariance: Covariance) -> tuple[Covariance, Mask]:
    """Zero the negative eigenvalues that two-way clustering can give (Cameron et al. 2011)."""
    middle = np.nan_to_num(covariance.middle)
    values = np.linalg.eigvalsh(middle)
    broken = values[:, 0] < -1e-10 * np.abs(values).max(axis=1)
    middle = covariance.middle.copy()
    for group in np.flatnonzero(broken):
        at = np.ix_(solution.kept[group], solution.kept[group])
        root = solution.root[group][at]
        # As fixest does it, on the coefficients' own covariance.
        sizes, directions = np.linalg.eigh(sandwich(root.T, middle[group][at]))
        factor = np.linalg.solve(root.T, directions * np.sqrt(np.maximum(sizes, 0)))
        middle[group][at] = factor @ factor.T
    return covariance._replace(middle=middle, unrepaired=covariance.middle), broken


def wald(estimate: Floats, covariance: Floats, rank: Ints, floor: Floats | None) -> Floats:
    """F = e'V⁺e / rank, for an estimate in the whitened basis. NaN if V has a lower rank."""
    values, vectors = np.linalg.eigh(np.nan_to_num(covariance))
    solid = values > 1e-12 * np.abs(diagonal(covariance)).max(axis=1, keepdims=True)
    solid &= True if floor is None else values > floor[:, None]
    solid &= np.arange(values.shape[1])[::-1] < rank[:, None]
    statistic = ratio(times(vectors.mT, estimate) ** 2, values * solid, 0.0).sum(axis=1)
    return np.where(solid.sum(axis=1) == rank, ratio(statistic, rank), np.nan)
