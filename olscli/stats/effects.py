"""Fixed effects on integer codes: singletons, and the joint solution of several effects."""

from collections.abc import Iterator

import numpy as np

from olscli.errors import DataError
from olscli.stats.arrays import Floats, Ints, Mask, distinct, ratio

TOLERANCE = 1e-11
_CHUNK = 1 << 16
_MERGE_BELOW = 2_000_000


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK))


def surviving_levels(codes: list[Ints], counts: list[Ints]) -> list[Mask]:
    """The levels left after dropping, again and again, each row that is alone in a level."""
    counts = [count.copy() for count in counts]
    # The sum of a level's row numbers is the row's own number once it is alone.
    rows = [np.zeros(len(count), np.int64) for count in counts]
    for part in _chunks(len(codes[0])):
        for total, code in zip(rows, codes, strict=True):
            np.add.at(total, code[part], np.arange(part.start, part.start + len(code[part])))
    alone = [total[count == 1] for total, count in zip(rows, counts, strict=True)]
    while len(dropped := distinct(np.concatenate(alone))):
        alone = []
        for total, count, code in zip(rows, counts, codes, strict=True):
            touched = code[dropped]
            np.subtract.at(count, touched, 1)
            np.subtract.at(total, touched, dropped)
            alone.append(total[touched[count[touched] == 1]])
    return [count > 0 for count in counts]


class Network:
    """The normal equations of the other effects, once the first has been taken out.

    With D₁ and D₂ their dummies, the matrix is D₂'W(I − D₁(D₁'WD₁)⁻¹D₁'W)D₂. A level of the first
    effect whose rows agree on all the others (a worker who never moves) adds nothing to it.
    """

    def __init__(self, codes: list[Ints], sizes: list[int], weights: Floats | None) -> None:
        self.sizes = sizes
        movers, self._usual = _movers(codes, sizes[0])
        moving = movers[codes[0]]
        if moving.mean() < 0.5:
            codes = [code[moving] for code in codes]
            weights = None if weights is None else weights[moving]
        if len(codes[0]) < _MERGE_BELOW:
            codes, weights = _merged_cells(codes, sizes, weights)
        self._codes, self._weights = codes, weights
        inverses = []
        for code, size in zip(codes, sizes, strict=True):
            total = np.zeros(size)
            for part in _chunks(len(code)):
                np.add.at(total, code[part], 1.0 if weights is None else weights[part])
            inverses.append(ratio(1.0, total, 0.0))
        self._inverse_first, self._preconditioner = inverses[0], np.concatenate(inverses[1:])

    def split(self, values: Floats) -> list[Floats]:
        """Values for the levels of the other effects, effect by effect."""
        return np.split(values, np.cumsum(self.sizes[1:-1]), axis=-1)

    def first_means(self, values: Floats) -> Floats:
        """The mean of the other effects over each level of the first."""
        effects = self.split(values)
        stayers = _summed(effects, self._usual)
        return np.where(self._inverse_first > 0, self._means(effects), stayers)

    def solve(self, target: Floats) -> Floats:
        """Preconditioned conjugate gradients, for the level sums of a column of norm 1."""
        values, residual = np.zeros_like(target), target.copy()
        direction, previous = np.zeros_like(target), 1.0
        most = 1_000 + 5 * len(target)
        for _ in range(most):
            gradient = residual * self._preconditioner
            size = float(residual @ gradient)
            if size <= TOLERANCE**2:
                return values
            direction = gradient + size / previous * direction
            image = self._apply(direction)
            curvature = direction @ image
            if not curvature > 0:
                break
            values += size / curvature * direction
            residual -= size / curvature * image
            previous = size
        raise DataError(
            "The fixed effects did not converge: their levels are too weakly connected, or the "
            "weights too uneven. Absorb fewer effects, or enter the smaller one as C(COL)."
        )

    def _weighted(self, values: Floats, part: slice) -> Floats:
        return values if self._weights is None else values * self._weights[part]

    def _means(self, effects: list[Floats]) -> Floats:
        first, *others = self._codes
        sums = np.zeros(self.sizes[0])
        for part in _chunks(len(first)):
            values = _summed(effects, [code[part] for code in others])
            np.add.at(sums, first[part], self._weighted(values, part))
        return sums * self._inverse_first

    def _apply(self, values: Floats) -> Floats:
        first, *others = self._codes
        effects, result = self.split(values), np.zeros_like(values)
        means, totals = self._means(effects), self.split(result)
        for part in _chunks(len(first)):
            at: list[Ints] = [code[part].astype(np.intp, copy=False) for code in others]
            within = self._weighted(_summed(effects, at) - means.take(first[part]), part)
            for total, code in zip(totals, at, strict=True):
                np.add.at(total, code, within)
        return result


def _summed(effects: list[Floats], codes: list[Ints]) -> Floats:
    total = effects[0].take(codes[0])
    for effect, code in zip(effects[1:], codes[1:], strict=True):
        total += effect.take(code)
    return total


def _movers(codes: list[Ints], size: int) -> tuple[Mask, list[Ints]]:
    """The levels of the first effect whose rows differ on the others, and one row's other levels."""
    first, moved = codes[0], np.zeros(size, bool)
    usual = [np.zeros(size, code.dtype) for code in codes[1:]]
    for some, code in zip(usual, codes[1:], strict=True):
        for part in _chunks(len(first)):
            some[first[part].astype(np.intp)] = code[part]
        for part in _chunks(len(first)):
            at = first[part].astype(np.intp)
            moved[at[some.take(at) != code[part]]] = True
    return moved, usual


def _merged_cells(
    codes: list[Ints], sizes: list[int], weights: Floats | None
) -> tuple[list[Ints], Floats]:
    """Rows with the same levels act as one row with their total weight."""
    cell = codes[0].astype(np.int64)
    for code, size in zip(codes[1:], sizes[1:], strict=True):
        _, one_row, cell = np.unique(cell * size + code, return_index=True, return_inverse=True)
    return [code[one_row].astype(np.intp) for code in codes], np.bincount(cell, weights) * 1.0
