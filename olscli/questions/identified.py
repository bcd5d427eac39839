"""Which combinations of coefficients the data identify, once collinear terms have been dropped.

In the data, a dropped column is an exact combination of others. A row that breaks that relation
would get another answer had another column been dropped, so it has none.
"""

from typing import NamedTuple

import numpy as np

from olscli.estimation.fit import Fit
from olscli.stats.arrays import Floats, Mask, ratio
from olscli.stats.rows import Rows

# How far a row may be off a relation, as a share of the spread of the columns in it.
_TOLERANCE = 1e-6


class Relation(NamedTuple):
    column: int  # the one that was dropped
    weights: Floats  # whose product with an anchored row of the data is 0
    parts: Floats  # what each column adds to it, in size

    def holds(self, rows: Rows) -> Mask:
        """For rows as the equation sees them."""
        return np.abs(rows.dot(self.weights[None])) <= _TOLERANCE * self.parts.sum()


def relations(fit: Fit) -> list[Relation]:
    """Of a fit without groups. A level that --ref left out in place of a collinear one counts."""
    present = {key: rows > 0 for key, rows in fit.counts.levels.items()}
    used = fit.design.used(present, fit.references) & ~fit.design.instruments
    if not (used & ~fit.solution.kept)[0, :-1].any():
        return []
    own = (used == fit.used).all() and not fit.model.instruments
    solution, spread = fit.solution if own else fit.products.solve(used), fit.spread
    size = np.sqrt(ratio(spread.variation[0], spread.weight[0])) + 1e-9 * np.abs(spread.means[0])
    return [
        Relation(at, solution.combinations[0, at], np.abs(solution.combinations[0, at]) * size)
        for at in np.flatnonzero((used & ~solution.kept)[0, :-1]).tolist()
    ]
