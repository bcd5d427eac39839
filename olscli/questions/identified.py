"""Which combinations of coefficients the data identify, once collinear terms have been dropped.

In the data, a dropped column is an exact combination of others. A row that breaks that relation
would get another answer had another column been dropped, so it has none.
"""

from typing import NamedTuple

import numpy as np

from olscli.estimation.fit import Fit
from olscli.stats.arrays import Floats, Mask, ratio
from olscli.stats.inference import Estimates
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution

# How far a row may be off a relation, as a share of the spread of the columns in it.
_TOLERANCE = 1e-6
# The cosine, in standardised columns, that still counts as a right angle.
_ANGLE = 1e-8


class Relation(NamedTuple):
    column: int  # the one that was dropped
    weights: Floats  # whose product with an anchored row of the data is 0
    parts: Floats  # what each column adds to it, in size

    def holds(self, rows: Rows) -> Mask:
        """For rows as the equation sees them."""
        return np.abs(rows.dot(self.weights[None])) <= _TOLERANCE * self.parts.sum()


def relations(fit: Fit) -> list[Relation]:
    """Of a fit without groups."""
    dropped, solution, size = _collinear(fit)
    return [
        Relation(at, solution.combinations[0, at], np.abs(solution.combinations[0, at]) * size[0])
        for at in np.flatnonzero(dropped[0]).tolist()
    ]


def combinations(fit: Fit, weights: Floats) -> Estimates:
    """As `Fit.combinations`, but NaN unless the weights are at right angles to every relation."""
    known = np.asarray(np.isfinite(weights).all(axis=2))
    weights = np.where(known[:, :, None], weights, 0.0)
    dropped, solution, size = _collinear(fit)
    if dropped.any():
        size = np.where(fit.spread.variation > 0, size, np.fmax(np.abs(fit.spread.means), 1))[
            :, None
        ]
        related = solution.combinations * size * dropped[:, :, None]
        anchored = (weights - weights[:, :, :1] * solution.anchor[:, None]) / size
        lengths = [np.linalg.norm(each, axis=2, keepdims=True) for each in (anchored, related)]
        known &= (np.abs(anchored @ related.mT) <= _ANGLE * lengths[0] * lengths[1].mT).all(axis=2)
    *found, df = fit.combinations(weights)
    return Estimates._make([*(np.where(known, values, np.nan) for values in found), df])


def _collinear(fit: Fit) -> tuple[Mask, Solution, Floats]:
    """The dropped columns, a solution that shows what they repeat, and each column's size.

    A level that --ref left out in place of a collinear one counts as dropped.
    """
    present = {key: rows > 0 for key, rows in fit.counts.levels.items()}
    used = fit.design.used(present, fit.references) & ~fit.design.instruments
    regressors, solution, spread = used.copy(), fit.solution, fit.spread
    regressors[:, -1] = False
    if (regressors & ~solution.kept).any() and (fit.model.instruments or (used != fit.used).any()):
        solution = fit.products.solve(used)
    size = np.sqrt(ratio(spread.variation, spread.weight[:, None])) + 1e-9 * np.abs(spread.means)
    return regressors & ~solution.kept, solution, size
