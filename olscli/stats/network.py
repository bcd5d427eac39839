"""Several fixed effects solved together, for all of a model's columns in the same iterations."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.stats.arrays import Floats, Ints, ratio
from olscli.stats.crosstab import Crosstabs
from olscli.stats.laplacian import Operator, approximate_inverse, laplacian

TOLERANCE = 1e-10
# Well-connected effects need fewer iterations than this, and no costly preconditioner.
_PATIENCE = 25


class _Attempt(NamedTuple):
    values: Floats
    error: Floats  # each column's squared residual, in the preconditioner's norm


class Network:
    """The normal equations of the other effects, once the first has been taken out.

    With D₁ and D₂ their dummies, the matrix is D₂'WD₂ − N'(D₁'WD₁)⁻¹N, where N = D₁'WD₂.
    Values are (levels, columns), with the levels of the other effects end to end.
    """

    def __init__(self, tables: Crosstabs, totals: list[Floats], islands: list[Ints]) -> None:
        """`totals` are the levels' weights; `islands`, those of each other effect and the first."""
        self._tables = tables
        self._inverse = ratio(1.0, totals[0], 0.0)[:, None]
        self._diagonal = np.concatenate(totals[1:])[:, None]
        self._edges = np.cumsum([len(total) for total in totals[1:-1]], dtype=int)
        self._islands = islands

    def split(self, values: Floats) -> list[Floats]:
        return np.split(values, self._edges)

    def first_means(self, values: Floats) -> Floats:
        """The mean of the other effects over each level of the first."""
        parts = enumerate(self.split(values), 1)
        return self._inverse * sum(self._tables[0, at].by_first(part) for at, part in parts)

    def other_sums(self, first: Floats) -> Floats:
        """The sum of the first effect over each level of the others."""
        others = range(1, len(self._islands) + 1)
        return np.concatenate([self._tables[0, at].by_second(first) for at in others])

    def apply(self, values: Floats) -> Floats:
        image = self._diagonal * values - self.other_sums(self.first_means(values))
        parts, images = self.split(values), self.split(image)
        for (a, b), table in self._tables.items():
            if a:
                images[a - 1] += table.by_first(parts[b - 1])
                images[b - 1] += table.by_second(parts[a - 1])
        return image

    def solve(self, targets: Floats, goal: float = 1) -> Floats:
        """For the level sums of columns of norm 1. It aims for `goal` times the tolerance."""
        aim = (goal * TOLERANCE) ** 2
        scale = ratio(1.0, self._diagonal, 0.0)
        found = _descend(self.apply, scale.__mul__, targets, aim, _PATIENCE)
        if found.error.max() > aim:
            apply, precondition = self._factored
            limit = 1_000 + 5 * len(targets)
            rest = _descend(apply, precondition, targets - apply(found.values), aim, limit)
            found = _Attempt(found.values + rest.values, rest.error)
        if not found.error.max() < TOLERANCE**2:
            raise DataError(
                "The fixed effects did not converge: their levels are too weakly connected, or the "
                "weights too uneven. Absorb fewer effects, or enter the smaller one as C(COL)."
            )
        return found.values

    def null_vector(self) -> list[Floats]:
        """Random values for all the effects, less the part that shows in the rows."""
        values = np.random.default_rng(0).normal(size=self._diagonal.shape)
        norm = np.sqrt(np.vdot(self._diagonal, values**2))
        values -= norm * self.solve(self.apply(values) / norm, 1e-4)
        return [part[:, 0] for part in (-self.first_means(values), *self.split(values))]

    @cached_property
    def _factored(self) -> tuple[Operator, Operator]:
        """The matrix, and an inverse of each effect's own block, which is a graph's Laplacian."""
        blocks, inverses = [], list[Operator]()
        for at, diagonal in enumerate(self.split(self._diagonal)):
            blocks.append(block := laplacian(self._tables[0, at + 1], self._inverse))
            inverses.append(
                ratio(1.0, diagonal, 0.0).__mul__
                if block is None
                else approximate_inverse(block, self._islands[at])
            )

        def precondition(values: Floats) -> Floats:
            pairs = zip(inverses, self.split(values), strict=True)
            return np.concatenate([inverse(part) for inverse, part in pairs])

        whole = blocks[0] if len(blocks) == 1 else None
        return self.apply if whole is None else whole.__matmul__, precondition


def _descend(
    apply: Operator, precondition: Operator, targets: Floats, aim: float, limit: int
) -> _Attempt:
    """Preconditioned conjugate gradients. Past rounding they diverge, so the best is kept."""
    values, direction, residual = np.zeros_like(targets), np.zeros_like(targets), targets.copy()
    best = _Attempt(values.copy(), np.full(targets.shape[1], np.inf))
    previous, improved = np.zeros(targets.shape[1]), 0
    for step in range(limit):
        gradient = precondition(residual)
        size = np.abs(np.einsum("ij,ij->j", residual, gradient))
        if (better := size < best.error).any():
            np.copyto(best.values, values, where=better)
            best.error[better], improved = size[better], step
        active = (best.error > aim) & (size < 1e16 * best.error)
        stalled = best.error.max() < TOLERANCE**2 and step > 2 * improved + _PATIENCE
        if stalled or not active.any():
            break
        direction = (gradient + ratio(size, previous, 0.0) * direction) * active
        image = apply(direction)
        length = ratio(size, np.einsum("ij,ij->j", direction, image), 0.0)
        values += length * direction
        residual -= length * image
        previous = size
    return best
