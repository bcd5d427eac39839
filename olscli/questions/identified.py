"""Which combinations of coefficients the data identify, once collinear terms have been dropped.

In the data, a dropped column is an exact combination of others. A row that breaks that relation
would get another answer had another column been dropped, so it has none.
"""

import numpy as np

from olscli.estimation.fit import Fit
from olscli.stats.arrays import Floats, Mask, ratio
from olscli.stats.inference import Estimates
from olscli.stats.rows import Rows

# The cosine, in standardised columns, that still counts as a right angle.
_ANGLE = 1e-8


class Relations:
    """What the dropped columns repeat. A level that --ref left out in place of one counts too."""

    def __init__(self, fit: Fit) -> None:
        present = {key: rows > 0 for key, rows in fit.counts.levels.items()}
        used = fit.design.used(present, fit.references) & ~fit.design.instruments
        solution, (weight, means, variation) = fit.solution, fit.spread
        others = fit.model.instruments or (used != fit.used).any()
        if others and (used & ~solution.kept)[:, :-1].any():
            solution = fit.products.solve(used)
        dropped = (used & ~solution.kept)[:, :-1]
        self.columns: list[int] = np.flatnonzero(dropped.any(axis=0)).tolist()
        self.anchor = solution.anchor[:, None]
        # (groups, relations, columns). Their product with an anchored row of the data is 0.
        self.weights = solution.combinations[:, self.columns] * dropped[:, self.columns, None]
        # A large mean leaves a column's values rounded by more than its spread would.
        spread = np.sqrt(ratio(variation, weight[:, None])) + 1e-7 * np.abs(means)
        self.sizes = np.where(variation > 0, spread, np.fmax(np.abs(means), 1))[:, None]
        self.sizes[:, :, 0] = 1  # The constant's variation may be rounding.
        self.parts = np.abs(self.weights) * self.sizes

    def broken_by(self, weights: Floats) -> Mask:
        """(groups, combinations, relations), for weights of the coefficients."""
        anchored = weights - weights[:, :, :1] * self.anchor
        return self._oblique(anchored @ self.weights.mT, ((anchored / self.sizes) ** 2).sum(axis=2))

    def broken_in(self, rows: Rows) -> Mask:
        """(rows, relations), for rows as the equation of a fit without groups sees them."""
        products = np.asarray(rows.transformed(self.weights).dense).T
        squares = rows.mapped(np.square).dot(self.sizes[0] ** -2.0)
        return self._oblique(products[None], squares[None])[0]

    def _oblique(self, products: Floats, squared_lengths: Floats) -> Mask:
        own = (self.parts**2).sum(axis=2)
        return products**2 > _ANGLE**2 * squared_lengths[:, :, None] * own[:, None]


def combinations(fit: Fit, weights: Floats) -> Estimates:
    """As `Fit.combinations`, but NaN unless the weights are at right angles to every relation."""
    known = np.asarray(np.isfinite(weights).all(axis=2))
    weights = np.where(known[:, :, None], weights, 0.0)
    known &= ~Relations(fit).broken_by(weights).any(axis=2)
    *found, df = fit.combinations(weights)
    return Estimates._make([*(np.where(known, values, np.nan) for values in found), df])
