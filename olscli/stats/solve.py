"""Least squares from moments.

The Gram matrix of [1, X, y] is factored as L D L'. Row j of L⁻¹ is the combination that leaves
column j's residual on the columns before it, and D[j] is that residual's sum of squares. So the
last row holds the coefficients and SSR, and a vanishing D[j] shows what column j repeats.
"""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import EPSILON, Floats, Mask, diagonal, in_batches, ratio, times
from olscli.stats.double import Double
from olscli.stats.moments import WELL_CONDITIONED, Moments, correlations, ill_conditioned
from olscli.stats.rows import Rows

# An x is collinear when the columns before it leave less than this share of its spread.
_COLLINEAR = 1e-10
# A fit is perfect below this share, the accuracy of the exact products.
_PERFECT = 2e-15
# Problems with fewer operations than this get all their digits, as it costs nothing.
_CHEAP = 20_000
_BATCH_CELLS = 100_000
# Past this variance inflation, float64 leaves a row's residual or leverage under ten digits.
_INFLATED = 1e12
# More columns than this are eliminated by halves, with matrix products.
_NARROW = 12


class Solution(NamedTuple):
    """Every array has a leading axis of groups."""

    anchor: Floats
    kept: Mask  # the columns that have a coefficient
    coefficients: Floats  # zero where not kept
    combinations: Floats  # L⁻¹, for anchored rows
    whitener: Floats  # W, with W(x − anchor) orthonormal over the sample
    bread: Floats  # W'W
    root: Floats  # W for unanchored rows: (X'X)⁻¹ = root' root
    projection: Floats  # y's coordinates in the whitened basis
    ssr: Floats
    rounding: Floats  # the input's rounding error, as a share of each column's residual
    delicate: bool  # whether products of unwhitened rows would lose digits
    # The further digits of `residual` and `whitener`, if even a row's product with them needs any.
    lows: tuple[Floats, Floats] | None = None

    @property
    def residual(self) -> Floats:
        """The vector whose product with an anchored row is that row's residual."""
        return self.combinations[:, -1]

    def anchored(self, rows: Rows) -> Rows:
        if self.lows or (self.delicate and rows.lows):
            return rows.minus_exactly(self.anchor)
        return rows.minus(self.anchor)

    def residuals(self, anchored: Rows) -> Floats:
        if not self.lows:
            return anchored.dot(self.residual)
        return anchored.dot_exactly(Double(self.residual, self.lows[0]))

    def whitened(self, anchored: Rows) -> Rows:
        if not self.lows:
            return anchored.transformed(self.whitener)
        whitener = Double(self.whitener, self.lows[1])
        dense = [anchored.dot_exactly(whitener[:, at]) for at in range(self.whitener.shape[1])]
        return Rows.of(dense, anchored.group, len(self.kept))._replace(weights=anchored.weights)


def solve(moments: Moments, used: Mask, noise: Floats | None = None) -> Solution:
    """Regress the last column on the other `used` ones.

    `noise` is the norm of the error in each column, if that is not just its own rounding. Along a
    third axis, the first entry is the column's own, and each other a source that columns share.
    """
    if not used[:, 0].any():
        moments = moments.about(np.zeros_like(moments.anchor))
    anchor, gram = moments
    groups, width = used.shape
    squares = np.abs(diagonal(gram.high))
    noise = np.atleast_3d(rounding_noise(moments) if noise is None else noise)
    correlation, scale = correlations(gram.high, used)
    careful = ill_conditioned(correlation) | (groups * width**3 < _CHEAP)
    careful |= (np.abs(noise).sum(axis=2) * scale > np.sqrt(WELL_CONDITIONED / width) / 2).any(
        axis=1
    )

    combinations, pivots = Double(np.zeros_like(gram.high)), np.zeros((groups, width))
    projection = np.zeros((groups, width))
    if not careful.all():
        quick = ~careful if careful.any() else slice(None)
        combinations.high[quick], pivots[quick], projection[quick] = _cholesky(
            correlation[quick], scale[quick]
        )
    for some in in_batches(careful, _BATCH_CELLS // width**2):
        combinations[some], pivots[some], projection[some] = _eliminate(
            gram[some], used[some], noise[some]
        )

    kept = pivots > 0
    kept[:, -1] = False
    inverse_norm = ratio(kept, np.sqrt(pivots), 0.0)[:, :, None]
    unanchored = combinations.high.copy()
    unanchored[:, :, 0] -= times(unanchored, anchor)
    for some in in_batches(careful, _BATCH_CELLS // width**2):
        rows, at = combinations[some], np.append(0, np.flatnonzero(anchor.any(axis=0)))
        moved = rows[:, :, 0] - (rows[:, :, at] * Double(anchor[some][:, None, at])).sum()
        unanchored[some, :, 0] = moved.high
    coefficients = np.where(kept, 0.0 - unanchored[:, -1], 0.0)
    whitener = combinations.high * inverse_norm
    inflation = times(whitener**2, squares).max()
    lows = None
    if inflation > _INFLATED and width <= 2 * _NARROW:
        rounded = combinations * Double(inverse_norm) - Double(whitener)
        lows = combinations.low[:, -1], rounded.high
    return Solution(
        anchor=anchor,
        kept=kept,
        coefficients=coefficients,
        combinations=combinations.high,
        whitener=whitener,
        bread=whitener.mT @ whitener,
        root=unanchored * inverse_norm,
        projection=projection,
        ssr=pivots[:, -1],
        rounding=np.sqrt(_squared_noise(whitener, noise)),
        delicate=bool(inflation > 1 / WELL_CONDITIONED),
        lows=lows,
    )


def rounding_noise(moments: Moments) -> Floats:
    """A bound on the norm of what rounding to float64 did to each column."""
    anchor, gram = moments
    spread = np.sqrt(np.abs(diagonal(gram.high)))
    return 3 * EPSILON * (spread + np.abs(anchor) * np.sqrt(moments.weight)[:, None])


def _squared_noise(combinations: Floats, noise: Floats) -> Floats:
    shared = combinations @ noise[:, :, 1:]
    return times(combinations**2, noise[:, :, 0] ** 2) + np.vecdot(shared, shared)


def _cholesky(correlation: Floats, scale: Floats) -> tuple[Floats, Floats, Floats]:
    lower = np.linalg.cholesky(correlation)
    safe = np.where(scale > 0, scale, 1.0)
    norms = diagonal(lower) / safe
    combinations = _lower_inverse(lower) * safe[:, None, :] * norms[:, :, None]
    diagonal(combinations)[:] = 1
    projection = lower[:, -1] / safe[:, -1:]
    projection[:, -1] = 0
    return combinations, norms**2 * (scale > 0), projection


def _lower_inverse(lower: Floats) -> Floats:
    """By halves: a third of a general inverse's work, and no call for each of many groups."""
    half = lower.shape[1] // 2
    if not half:
        return 1 / lower
    if len(lower) < half < 32:
        return np.tril(np.linalg.inv(lower))
    inverse = np.zeros_like(lower)
    inverse[:, :half, :half] = top = _lower_inverse(lower[:, :half, :half])
    inverse[:, half:, half:] = bottom = _lower_inverse(lower[:, half:, half:])
    inverse[:, half:, :half] = -bottom @ (lower[:, half:, :half] @ top)
    return inverse


def _eliminate(gram: Double, used: Mask, noise: Floats) -> tuple[Double, Floats, Floats]:
    """Gaussian elimination in double-double. L⁻¹ grows in the columns already eliminated."""
    groups, width = used.shape
    work = gram.masked(used[:, :, None] & used[:, None, :])
    spread = np.sqrt(np.abs(diagonal(work.high)))
    noise = np.dstack([noise[:, :, 0] + _PERFECT * spread, noise[:, :, 1:]])
    pivots = Double(np.zeros((groups, width)))

    def divided(rows: Double, at: slice) -> Double:
        keep = pivots.high[:, at, None] > 0
        divisor = Double(np.where(keep, pivots.high[:, at, None], 1.0), pivots.low[:, at, None])
        return (rows / divisor).masked(keep)

    def by_one(j: int, end: int) -> None:
        pivot = work[:, j, j].masked(True)
        work[:, j, j] = Double(np.ones(1))
        floor = _squared_noise(work.high[:, j, None, : j + 1], noise[:, : j + 1])[:, 0]
        floor += (_COLLINEAR * spread[:, j]) ** 2 * (j < width - 1)
        pivots[:, j] = pivot.masked(pivot.high > floor)
        later, row = slice(j + 1, end), slice(j, j + 1)
        work[:, later, j] = Double(np.zeros(1))
        if j + 1 < end and pivots.high[:, j].any():
            work[:, later] -= divided(work[:, row, later], row).mT * work[:, row]

    def by_halves(start: int, end: int) -> None:
        if end - start <= _NARROW:
            for j in range(start, end):
                by_one(j, end)
            return
        middle = (start + end) // 2
        done, later = slice(start, middle), slice(middle, end)
        by_halves(start, middle)
        # Powers of two near √pivot balance the terms of the product, and cost no digits.
        scale = np.ldexp(1.0, np.frexp(np.sqrt(pivots.high[:, done, None]))[1])
        keep = np.tri(middle - start, width, start, bool) | (np.arange(width) >= middle)
        factors = divided(work[:, done, later], done).scaled(scale)
        rows = work[:, done].scaled(keep * (pivots.high[:, done, None] > 0) / scale)
        work[:, later, done] = Double(np.zeros(1))
        work[:, later] -= factors.mT @ rows
        by_halves(middle, end)

    by_halves(0, width)
    projection = ratio(work.high[:, :, -1], np.sqrt(pivots.high), 0.0)
    projection[:, -1] = 0
    return work.masked(np.tri(width, dtype=bool)), pivots.high, projection
