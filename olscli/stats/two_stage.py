"""Two-stage least squares from one matrix of moments.

The columns are the exogenous X, the endogenous D, the excluded instruments Z, and y. Every solution
here takes the same anchored rows, so that any covariance can be made of it.
"""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Mask, diagonal, times
from olscli.stats.double import Double
from olscli.stats.moments import Moments
from olscli.stats.solve import Solution, rounding_noise, solve

# A first stage's fitted values are right to this share of the column that they fit.
_FITTED = 1e-11


class ReducedForm(NamedTuple):
    """The outcomes, which are D's columns and y, each regressed on X and Z."""

    moments: Moments
    noise: Floats
    basis: Solution  # y's. The others differ from it only in the arrays below.
    excluded: Mask  # Z, without the columns that repeat others
    endogenous: list[int]
    coefficients: Floats  # (groups, outcomes, columns), as are the next two
    residuals: Floats
    projections: Floats
    ssr: Floats  # (groups, outcomes)

    @property
    def fitted(self) -> Floats:
        """The matrix that puts D's fitted values in its place in a row."""
        matrix = _identity(self.excluded.shape)
        matrix[:, self.endogenous] -= self.residuals[:, :-1]
        return matrix

    def of(self, weights: Floats) -> Solution:
        """The regression of a weighted sum of the outcomes."""
        combinations = self.basis.combinations.copy()
        combinations[:, -1] = times(self.residuals.mT, weights)
        perfect = np.vecdot(weights**2, self.ssr) == 0
        return self.basis._replace(
            coefficients=times(self.coefficients.mT, weights),
            combinations=combinations,
            projection=times(self.projections.mT, weights),
            ssr=_squares(self.moments, combinations[:, -1]) * ~perfect,
            lows=None,
        )


def reduced_form(
    moments: Moments, noise: Floats | None, exogenous: Mask, endogenous: list[int], excluded: Mask
) -> ReducedForm:
    """Both masks may hold y."""
    used, last = exogenous | excluded, exogenous.shape[1] - 1
    used[:, -1] = True
    if not used[:, 0].any():
        moments = moments.about(np.zeros_like(moments.anchor))
    noise = np.atleast_3d(rounding_noise(moments) if noise is None else noise)
    (anchor, gram), parts = moments, []
    for outcome in [*endogenous, last]:
        swap = np.arange(last + 1)
        swap[[outcome, last]] = last, outcome
        found = solve(Moments(anchor[:, swap], gram[:, swap][:, :, swap]), used, noise[:, swap])
        parts.append((found.coefficients, found.residual[:, swap], found.projection, found.ssr))
    arrays = (np.stack(part, axis=1) for part in zip(*parts, strict=True))
    return ReducedForm(moments, noise, found, excluded & found.kept, endogenous, *arrays)


def second_stage(reduced: ReducedForm, ols: Solution) -> Solution:
    """y on X and D's fitted values. Its whitener takes a row to those; its residual uses D itself.

    The fitted values' products are D's own less those of the residuals. A residual's products are
    at their minimum, so rounding in its coefficients reaches them only at the second order.
    """
    anchor, gram = reduced.moments
    outcomes = np.array([*reduced.endogenous, -1])
    lost = _products(reduced.moments, reduced.residuals)
    lost[:, -1, -1] = Double(np.zeros(1))
    projected, block = Double(gram.high.copy(), gram.low.copy()), (..., outcomes[:, None], outcomes)
    projected[block] = gram[block] - lost
    found = solve(Moments(anchor, projected), _with_y(ols.kept), _fitted_noise(reduced))
    return _on_own_rows(found, reduced.fitted, reduced)._replace(
        ssr=_squares(reduced.moments, found.residual) * (ols.ssr > 0)
    )


def augmented(reduced: ReducedForm, ols: Solution) -> Solution:
    """Wu and Hausman's regression: y on X, D and, in the first of Z's places, D's fitted values."""
    endogenous = np.zeros_like(ols.kept)
    endogenous[:, reduced.endogenous] = ols.kept[:, reduced.endogenous]
    places, sources = (mask * mask.cumsum(axis=1) for mask in (reduced.excluded, endogenous))
    moved = reduced.excluded[:, :, None] & (places[:, :, None] == sources[:, None, :])
    added = moved.any(axis=2)
    matrix = np.where(added[:, :, None], moved @ reduced.fitted, _identity(added.shape))
    noise = np.where(added[:, :, None], moved @ _fitted_noise(reduced), reduced.noise)
    moments = Moments(reduced.moments.anchor, _products(reduced.moments, matrix))
    found = _on_own_rows(solve(moments, _with_y(ols.kept | added), noise), matrix, reduced)
    return found._replace(combinations=found.combinations @ matrix)


def _on_own_rows(solution: Solution, matrix: Floats, reduced: ReducedForm) -> Solution:
    """A solution for rows times a matrix, with a whitener for the rows themselves."""
    whitener = solution.whitener @ matrix
    delicate = solution.delicate or reduced.basis.delicate
    return solution._replace(
        whitener=whitener, bread=whitener.mT @ whitener, delicate=delicate, lows=None
    )


def _fitted_noise(reduced: ReducedForm) -> Floats:
    noise, at = reduced.noise.copy(), reduced.endogenous
    noise[:, at, 0] += _FITTED * np.sqrt(np.abs(diagonal(reduced.moments.gram.high)[:, at]))
    return noise


def _products(moments: Moments, combinations: Floats) -> Double:
    """Of some combinations of the columns, given as (groups, combinations, columns)."""
    # Powers of two balance the terms of the products, and cost no digits.
    scale = np.ldexp(1.0, np.frexp(np.sqrt(np.abs(diagonal(moments.gram.high))))[1])[:, None]
    balanced = Double(combinations * scale)
    return balanced @ moments.gram.scaled(1 / scale / scale.mT) @ balanced.mT


def _squares(moments: Moments, combination: Floats) -> Floats:
    return np.maximum(_products(moments, combination[:, None]).high[:, 0, 0], 0)


def _with_y(columns: Mask) -> Mask:
    return np.append(columns[:, :-1], np.ones((len(columns), 1), bool), axis=1)


def _identity(shape: tuple[int, ...]) -> Floats:
    return np.tile(np.eye(shape[1]), (shape[0], 1, 1))
