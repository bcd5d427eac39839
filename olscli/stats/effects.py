"""Fixed effects on integer codes: singletons, and the joint solution of several effects."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.stats.arrays import Floats, Ints, Mask, distinct, ratio

TOLERANCE = 1e-10
_CHUNK = 1 << 17


def _slices(size: int) -> Iterator[slice]:
    return (slice(start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK))


def surviving_levels(codes: list[Ints], counts: list[Ints]) -> list[Mask]:
    """The levels left after dropping, again and again, each row that is alone in a level."""
    counts = [count.copy() for count in counts]
    # The sum of a level's row numbers is the row's own number once it is alone.
    rows = [np.zeros(len(count), np.int64) for count in counts]
    for part in _slices(len(codes[0])):
        for total, code in zip(rows, codes, strict=True):
            np.add.at(total, code[part], np.arange(part.start, part.stop))
    alone = [total[count == 1] for total, count in zip(rows, counts, strict=True)]
    while len(dropped := distinct(np.concatenate(alone))):
        alone = []
        for total, count, code in zip(rows, counts, codes, strict=True):
            touched = code[dropped]
            np.subtract.at(count, touched, 1)
            np.subtract.at(total, touched, dropped)
            alone.append(total[touched[count[touched] == 1]])
    return [count > 0 for count in counts]


class _Chunk(NamedTuple):
    """The rows of some levels of the first effect, level by level."""

    levels: Ints
    counts: Ints
    starts: Ints
    others: list[Ints]  # each row's level of the other effects
    weights: Floats | None
    totals: Floats  # each level's weight
    owners: Ints | None  # each row's index in `levels`, kept if the levels have few rows each

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def means(self, values: Floats) -> Floats:
        if self.owners is None:
            return np.add.reduceat(self.weighted(values), self.starts) / self.totals
        return np.bincount(self.owners, self.weighted(values)) / self.totals

    def spread(self, means: Floats) -> Floats:
        return means.repeat(self.counts) if self.owners is None else means.take(self.owners)


class Network:
    """The normal equations of the other effects, once the first has been taken out.

    With D₁ and D₂ their dummies, the matrix is D₂'W(I − D₁(D₁'WD₁)⁻¹D₁'W)D₂. A level of the first
    effect whose rows agree on all the others (a worker who never moves) adds nothing to it.
    """

    def __init__(self, codes: list[Ints], sizes: list[int], weights: Floats | None) -> None:
        self._sizes = sizes
        self._all = list(_by_level(codes, sizes, weights))
        movers = in_order(partial(_movers, chunk) for chunk in self._all)
        self._movers = [chunk for some in movers for chunk in some]
        if 0 < sum(len(chunk.others[0]) for chunk in self._movers) < 8 * _CHUNK:
            self._movers = [_joined(self._movers)]  # Few movers mean many iterations: fewer calls.
        diagonal = np.zeros(sum(sizes[1:]))
        for chunk in self._movers:
            for total, code in zip(self.split(diagonal), chunk.others, strict=True):
                np.add.at(total, code, chunk.weighted(np.ones(len(code))))
        self._preconditioner = ratio(1.0, diagonal, 0.0)

    def split(self, values: Floats) -> list[Floats]:
        """Values for the levels of the other effects, effect by effect."""
        return np.split(values, np.cumsum(self._sizes[1:-1]), axis=-1)

    def first_means(self, values: Floats) -> Floats:
        """The mean of the other effects over each level of the first."""
        effects, means = self.split(values), np.zeros(self._sizes[0])
        for chunk in self._all:
            means[chunk.levels] = chunk.means(_summed(effects, chunk.others))
        return means

    def solve(self, target: Floats) -> Floats:
        """Preconditioned conjugate gradients, for the level sums of a column of norm 1."""
        values, residual = np.zeros_like(target), target.copy()
        direction, previous = np.zeros_like(target), 1.0
        for _ in range(1_000 + 5 * len(target)):
            gradient = residual * self._preconditioner
            size = float(residual @ gradient)
            if size < TOLERANCE**2:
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

    def _apply(self, values: Floats) -> Floats:
        effects, result = self.split(values), np.zeros_like(values)
        totals = self.split(result)
        for chunk in self._movers:
            codes: list[Ints] = [code.astype(np.intp, copy=False) for code in chunk.others]
            within = _summed(effects, codes)
            within -= chunk.spread(chunk.means(within))
            for total, code in zip(totals, codes, strict=True):
                np.add.at(total, code, chunk.weighted(within))
        return result


def _summed(effects: list[Floats], codes: list[Ints]) -> Floats:
    total = effects[0].take(codes[0])
    for effect, code in zip(effects[1:], codes[1:], strict=True):
        total += effect.take(code)
    return total


def _by_level(codes: list[Ints], sizes: list[int], weights: Floats | None) -> Iterator[_Chunk]:
    """Sort the rows by the first effect.

    Sorting it as one integer with the row's number is several times quicker than an argsort. If a
    row holds only one other level, that can ride along instead.
    """
    rows, direct = len(codes[0]), len(codes) == 2 and weights is None
    bits = (sizes[1] if direct else rows).bit_length()
    order: Ints = np.empty(rows, np.int32 if sizes[0] << bits < 2**31 else np.int64)
    for part in _slices(rows):
        rider = codes[1][part] if direct else np.arange(part.start, part.stop)
        order[part] = codes[0][part].astype(order.dtype) << bits | rider
    order.sort()

    def gather(packed: Ints) -> _Chunk:
        rider = packed & (1 << bits) - 1
        others = [rider.astype(codes[1].dtype)] if direct else [c.take(rider) for c in codes[1:]]
        return _chunk(packed >> bits, others, None if weights is None else weights[rider])

    edges = np.searchsorted(order, distinct(order[::_CHUNK] >> bits)[1:] << bits)
    return in_order(partial(gather, part) for part in np.split(order, edges))


def _run_starts(*codes: Ints) -> Ints:
    return np.flatnonzero(np.append(True, np.logical_or.reduce([c[1:] != c[:-1] for c in codes])))


def _chunk(first: Ints, others: list[Ints], weights: Floats | None) -> _Chunk:
    spells = _run_starts(first, *others)
    if len(spells) < len(first) / 2:  # A spell of equal rows acts as one, with their total weight.
        weights = np.add.reduceat(np.ones(len(first)) if weights is None else weights, spells)
        first, others = first[spells], [code[spells] for code in others]
    starts = _run_starts(first)
    counts = np.diff(starts, append=len(first))
    totals = counts * 1.0 if weights is None else np.add.reduceat(weights, starts)
    owners = np.arange(len(starts)).repeat(counts) if len(first) < 4 * len(starts) else None
    return _Chunk(first[starts], counts, starts, others, weights, totals, owners)


def _joined(chunks: list[_Chunk]) -> _Chunk:
    first = np.concatenate([chunk.levels.repeat(chunk.counts) for chunk in chunks])
    others = [
        np.concatenate(codes, dtype=np.intp)
        for codes in zip(*(c.others for c in chunks), strict=True)
    ]
    weights = np.concatenate([chunk.weighted(np.ones(len(chunk.others[0]))) for chunk in chunks])
    return _chunk(first, others, weights)


def _movers(chunk: _Chunk) -> list[_Chunk]:
    """The part of a chunk whose levels meet more than one level of another effect, if any."""
    extremes = (
        (np.minimum.reduceat(c, chunk.starts), np.maximum.reduceat(c, chunk.starts))
        for c in chunk.others
    )
    moved = np.logical_or.reduce([low < high for low, high in extremes])
    if moved.all() or not moved.any():
        return [chunk] * bool(moved.all())
    rows = moved.repeat(chunk.counts)
    first = chunk.levels[moved].repeat(chunk.counts[moved])
    weights = None if chunk.weights is None else chunk.weights[rows]
    return [_chunk(first, [code[rows] for code in chunk.others], weights)]
