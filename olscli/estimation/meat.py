"""Σ ss' in the whitened basis, where s is a row's score w·û·x or a cluster's sum of them.

Dummies stay sparse, and each pass sums only as many clusters as fit in a bounded memory.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from olscli.estimation.absorb import layout
from olscli.estimation.dummies import widened
from olscli.estimation.equation import Equation
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats import sparse
from olscli.stats.arrays import Floats, Ints, Mask, distinct, ratio, sandwich, slices
from olscli.stats.crossing import Crossing
from olscli.stats.moments import products
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream

# The most sums that one pass holds, as a dense table and as a sparse one.
_CELLS = 12_000_000
_ENTRIES = 3_000_000
# An effect with no more levels than this joins the dummies.
_FEW_LEVELS = 1_000


Factor = Callable[[Block, Rows], Floats | Mask]  # of a block and its sparse rows


class _Scores:
    """An equation's scores, in the basis that keeps them sparse unless that would cost digits."""

    def __init__(self, equation: Equation) -> None:
        self._equation, solution = equation, equation.solution
        self.means: Any = None  # of the wide rows over `first`; still to be taken out
        self._keys: list[Key] = []
        self._whitener = None if solution.delicate else solution.whitener
        if dummies := equation.dummies:
            self.first, mixing = dummies.keys[0], dummies.mixing
            self._keys, self.means = dummies.keys[1:], dummies.means
            if len(self.first.group) <= _FEW_LEVELS:
                mixing = np.vstack([mixing, -(self.means @ mixing)])
                self._keys, self.means = [*self._keys, self.first], None
            self._whitener = solution.whitener @ mixing.T
        basis = solution.whitener.mT if self._whitener is None else self._whitener
        self.shape = (len(basis), basis.shape[2])
        self._needed = np.asarray(basis.any(axis=(0, 1)))  # never y
        self._needed[0] |= bool(dummies) or not self._needed.any() or not equation.effects

    def of(self, block: Block, factor: Factor | None = None) -> Rows:
        """With `means`, column 0 holds w·û itself."""
        rows = self._equation.sparse_rows(block)
        residuals = self._equation.residuals(block, rows)
        if rows.weights is not None:
            residuals *= rows.weights
        if factor:
            residuals *= factor(block, rows)
        if self._whitener is None:
            rows = self._equation.solution.whitened(rows)
        rows = widened(rows, block, self._keys).only(self._needed)
        return rows.scaled(residuals)._replace(weights=None)

    def whitened(self, meat: Floats) -> Floats:
        return meat if self._whitener is None else sandwich(self._whitener, meat)


def row_meat(equation: Equation, blocks: Stream[Block], factor: Factor | None = None) -> Floats:
    """With each row as its own cluster, and its score times `factor`."""
    scores, blocks = _Scores(equation), equation.sized(blocks, sparse=True)
    rows_of, width = partial(scores.of, factor=factor), scores.shape[1]
    if scores.means is None:
        return scores.whitened(products(blocks.map(rows_of), scores.shape))

    # With p = Σ û²q and m = Σ û² in each level, Σ û²(q − q̄)(q − q̄)' completes the square.
    def add(totals: list[Any], block: Block) -> None:
        rows, levels = rows_of(block), block.codes[scores.first.slot]
        totals[0] += rows.gram()
        totals[1].add(levels, rows.scaled(rows.dense[0]).slots())

    meat, sums = blocks.folds(
        lambda: [np.zeros((1, width, width)), sparse.Sums(scores.means.shape)], add
    )
    p = sums.matrix()
    m = p[:, [0]].toarray()
    gap, inverse = p - scores.means.multiply(m), ratio(1.0, m[:, 0], 0.0)
    return scores.whitened(meat - sparse.gram(p, inverse) + sparse.gram(gap, inverse))


def cluster_meat(equation: Equation, blocks: Stream[Block], clusters: Key) -> Floats:
    """For each group: (groups, whitened columns, whitened columns)."""
    scores = _Scores(equation)
    blocks = equation.sized(blocks, sparse=True)
    (groups, width), count = scores.shape, len(clusters.group)
    meat = np.zeros((groups, width, width))
    large = groups == 1 and count * width > _CELLS // 4
    dense, slots = layout(blocks, scores.of) if large or scores.means is not None else ([], 0)
    if slots:
        sizes = np.minimum(clusters.counts(blocks) * slots + len(dense), width)
        for some, part in in_ranges(blocks, clusters, sizes / _ENTRIES):
            meat += _sparse_meat(scores, part, clusters.slot, some)
    else:
        for some, part in in_ranges(blocks, clusters, np.full(count, width / _CELLS)):
            sums = _dense_sums(scores, part, clusters.slot, some)
            meat += Rows.of(sums, clusters.group[some], groups).gram()
    return scores.whitened(meat)


def crossed_meat(equation: Equation, blocks: Stream[Block], first: Key, second: Key) -> Floats:
    """With each pair of the two keys' levels as a cluster."""
    size = len(second.group)
    shares = np.minimum(first.counts(blocks), size) / _CELLS
    meat = np.zeros(1)
    for some, part in in_ranges(blocks, first, shares):

        def pairs(block: Block, start: int = some.start) -> Ints:
            return (block.codes[first.slot] - np.int64(start)) * size + block.codes[second.slot]

        # Most pairs hold a single row, and need no sum.
        crossing = Crossing(part.map(pairs), (some.stop - some.start) * size, least=2)
        coded = part.map(partial(_with_cell, crossing, pairs))
        meat = meat + row_meat(equation, coded, lambda block, _: block.codes[-1] < 0)
        if len(crossing.cells):
            shared = coded.flat_map(lambda block: block.kept(block.codes[-1] >= 0))
            cells = Key(-1, first.group[some][crossing.cells // size], crossing.cells >= 0)
            meat += cluster_meat(equation, shared, cells)
    return meat


def _with_cell(crossing: Crossing, pairs: Callable[[Block], Ints], block: Block) -> Block:
    return block._replace(codes=[*block.codes, crossing.codes(pairs(block))])


def in_ranges(
    blocks: Stream[Block], key: Key, shares: Floats
) -> Iterator[tuple[slice, Stream[Block]]]:
    """Ranges of a key's levels whose shares of the memory add up to about 1, with their rows."""
    total = np.cumsum(shares)
    marks = np.linspace(0, total[-1], int(total[-1] * 0.999) + 2)[1:-1]
    edges = distinct(np.append(np.searchsorted(total, marks), [0, len(total)])).tolist()
    for low, high in pairwise(edges):

        def chosen(block: Block, low: int = low, high: int = high) -> list[Block]:
            return block.kept((low <= block.codes[key.slot]) & (block.codes[key.slot] < high))

        yield slice(low, high), blocks.flat_map(chosen) if len(edges) > 2 else blocks


def _dense_sums(scores: _Scores, blocks: Stream[Block], slot: int, some: slice) -> Floats:
    def add(totals: list[Floats], block: Block) -> None:
        scores.of(block).add_sums(totals[0], block.codes[slot] - np.intp(some.start))

    return blocks.totals([(scores.shape[1], some.stop - some.start)], add)[0]


def _sparse_meat(scores: _Scores, blocks: Stream[Block], slot: int, some: slice) -> Floats:
    count, width = some.stop - some.start, scores.shape[1]
    # The residuals add up to zero in each level, so its means vanish from a cluster of that level.
    means = scores.means if scores.means is not None and scores.first.slot != slot else None

    def add(totals: list[Any], block: Block) -> None:
        rows, codes = scores.of(block), block.codes[slot] - np.int32(some.start)
        totals[0].add(codes, rows.slots())
        if means is not None:
            totals[1].add(codes, [(block.codes[scores.first.slot], rows.dense[0])])

    shapes = [(count, width), (count, 0 if means is None else means.shape[0])]
    sums, residuals = (
        total.matrix() for total in blocks.folds(lambda: list(map(sparse.Sums, shapes)), add)
    )
    if means is None:
        return sparse.gram(sums)
    parts = slices(count, _ENTRIES // 2 // width)
    return reduce(np.add, (sparse.gram(sums[part] - residuals[part] @ means) for part in parts))
