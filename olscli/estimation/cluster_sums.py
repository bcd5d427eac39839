"""Each cluster's own sums of products: all that CR2, CR3 and the wild bootstrap need.

They are taken in an orthonormal basis of the whole model: its own whitened columns, then dummies
for the effects that cut across the clusters, and last the residual. An effect that is nested in
the clusters stays absorbed, as leaving out or reweighting a cluster touches no other's levels.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.equation import Equation, products_of
from olscli.estimation.links import lies_within
from olscli.estimation.meat import in_ranges
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, Ints, ratio, sandwich
from olscli.stats.places import places
from olscli.stats.rows import Rows, mirrored, zero_products
from olscli.stats.stream import Stream

# The most sums that one pass holds, and the most for clusters × columns³.
_CELLS = 2_000_000
_WORK = 4e11


class Part(NamedTuple):
    """Some of the basis: rows, and the matrix that makes them orthonormal."""

    rows: Callable[[Block], Rows]
    whitener: Floats  # (groups, columns of the basis, columns of the rows)
    by_row: Callable[[Rows], Rows] | None  # whitens each row, if not only the sums


class ClusterSums:
    """For each of `powers`, Σ wᵖ zz' over each cluster's rows, where z = (basis, residual).

    CR2 takes the weights to other powers than 1. If they vary within a nested effect, its levels
    no longer drop out, and the basis ends with `local` dummies for a cluster's own levels.
    """

    def __init__(
        self, equation: Equation, blocks: Stream[Block], key: Key, powers: Sequence[int] = (1,)
    ) -> None:
        self.key, self._powers, self._blocks = key, powers, blocks
        self.groups, width = equation.shape
        self.own = width - 1
        effects = equation.effects.keys if equation.effects else []
        nested = [e for e in effects if lies_within(blocks, self.groups, e, key).all()]
        local = []
        if len(powers) > 1 and any(_weights_vary(blocks, effect) for effect in nested):
            nested, local = nested[:1], [_local(blocks, nested[0], key, self.groups)]
        crossed = [e for e in effects if e.slot not in {effect.slot for effect in nested}]
        self.local = sum(part.whitener.shape[1] for part in local)
        self._check_size(self.local + sum(int(e.per_group(self.groups).max()) for e in crossed))

        self._parts = [_part(equation, np.arange(self.own))]
        self._parts += [_crossed(blocks, crossed, nested, self.groups)] if crossed else []
        self._parts += local
        self._residuals = equation.solution.residuals
        self.size = sum(part.whitener.shape[1] for part in self._parts)

    def _check_size(self, dummies: int) -> None:
        clusters, terms = int(self.key.present.sum()), self.own + dummies
        if terms > limits.TERMS + 1 or clusters * terms**2 * max(self.own, 100) > _WORK:
            advice = "Absorb any category that lies within clusters, or use --cluster alone."
            if self.local:
                advice = "So does CR2 for an effect within which the weights vary. Use --se cr3."
            raise DataError(
                f"With {clusters:,} clusters, {terms:,} or more terms are past the limit of CR2, "
                "CR3 and the bootstrap, which count as terms the levels of any effect that "
                f"cuts across the clusters. {advice}"
            )

    def __iter__(self) -> Iterator[tuple[slice, list[Floats]]]:
        """Ranges of clusters, and their sums as (clusters, size + 1, size + 1)."""
        matrix = _joined(self._parts)
        width, count = matrix.shape[2], len(self.key.group)
        share = min(len(self._powers) * width**2 / _CELLS, 1)
        for some, blocks in in_ranges(self._blocks, self.key, np.full(count, share)):
            shape = (some.stop - some.start, width)
            rows = partial(_rows, self._parts, self._residuals, shape)
            add = partial(_add, rows, self._powers, self.key.slot, some.start)
            start = partial(_zeros, shape, len(self._powers))
            sums = list(map(mirrored, narrowed(blocks, width).folds(start, add)))
            if not all(part.by_row for part in self._parts):
                own = matrix[self.key.group[some]] if self.groups > 1 else matrix
                sums = [sandwich(own, each) for each in sums]
            yield some, sums

    def whole(self, power: int) -> Floats:
        """The sums of each group, without the local dummies and the residual."""
        parts = self._parts[: -1 if self.local else None]
        matrix = _joined(parts)
        shape = (self.groups, matrix.shape[2])
        add = partial(_add, partial(_rows, parts, self._residuals, shape), [power], None, 0)
        (halves,) = narrowed(self._blocks, shape[1]).folds(partial(_zeros, shape, 1), add)
        return sandwich(matrix[:, :-1], mirrored(halves))


def _part(equation: Equation, columns: Ints) -> Part:
    """Sums are whitened, unless that would cost digits, or the effects make rows dense anyway."""
    solution = equation.solution

    def whitened(rows: Rows) -> Rows:
        return Rows.of(np.asarray(solution.whitened(rows).dense)[columns])

    by_row = solution.delicate or (equation.effects and equation.shape[0] == 1)
    return Part(equation.rows, solution.whitener[:, columns], whitened if by_row else None)


def _zeros(shape: tuple[int, int], count: int) -> list[Floats]:
    return [zero_products(shape) for _ in range(count)]


def _rows(
    parts: list[Part], residuals: Callable[[Rows], Floats], shape: tuple[int, int], block: Block
) -> Rows:
    """The parts side by side, and then the residual."""
    pieces = [part.rows(block) for part in parts]
    errors = residuals(pieces[0])
    dense, columns, sparse, start = list[Floats](), list[int](), list[tuple[Ints, Floats]](), 0
    for part, piece in zip(parts, pieces, strict=True):
        piece = part.by_row(piece) if part.by_row else piece
        dense += list(piece.dense)
        columns += [start + at for at in piece.columns]
        sparse += [(start + at, values) for at, values in piece.sparse]
        start += piece.shape[1]
    return Rows(shape, [*dense, errors], [*columns, start], sparse, block.group)


def _joined(parts: list[Part]) -> Floats:
    """The block-diagonal matrix that whitens what `_rows` gives."""
    each = [np.eye(p.whitener.shape[1])[None] if p.by_row else p.whitener for p in parts]
    ends = np.cumsum([(0, 0), *(w.shape[1:] for w in each)], axis=0)
    matrix = np.zeros((len(parts[0].whitener), *ends[-1] + 1))
    for whitener, (top, left), (bottom, right) in zip(each, ends, ends[1:], strict=False):
        matrix[:, top:bottom, left:right] = whitener
    matrix[:, -1, -1] = 1
    return matrix


def _add(
    rows_of: Callable[[Block], Rows],
    powers: Sequence[int],
    slot: int | None,
    first: int,
    totals: list[Floats],
    block: Block,
) -> None:
    rows = rows_of(block)
    if slot is not None:
        rows = rows._replace(group=block.codes[slot] - np.intp(first))
    for total, power in zip(totals, powers, strict=True):
        rows._replace(weights=_weights(block, power)).weighted().add_products(total)


def _weights(block: Block, power: int) -> Floats | None:
    """Each row's copies, times its analytic weight to a power."""
    if block.weights is None or power == 1:
        return block.weights
    copies = 1.0 if block.counts is None else block.counts
    return copies * (block.weights / copies) ** power


def _level_weights(blocks: Stream[Block], effect: Key) -> list[Floats]:
    """Σ 1, Σ w and Σ w² in each level."""
    slot = effect.slot

    def add(totals: list[Floats], block: Block) -> None:
        for power, total in enumerate(totals):
            weights = _weights(block, power)
            np.add.at(total, block.codes[slot], 1.0 if weights is None else weights)

    return blocks.totals([effect.group.shape] * 3, add)


def _weights_vary(blocks: Stream[Block], effect: Key) -> bool:
    rows, weights, squares = _level_weights(blocks, effect)
    return bool((rows * squares > weights**2 * (1 + 1e-11)).any())


def _local(blocks: Stream[Block], effect: Key, cluster: Key, groups: int) -> Part:
    """Dummies for a nested effect. Every cluster numbers its own levels from 0."""
    levels, clusters = effect.slot, cluster.slot

    def add(owner: Ints, block: Block) -> None:
        owner[block.codes[levels]] = block.codes[clusters]

    owner = blocks.fold(lambda: np.full(len(effect.group), -1), add, lambda a, b: np.maximum(a, b))
    column = _numbered(owner, effect)
    values, width = ratio(1.0, np.sqrt(_level_weights(blocks, effect)[1]), 0.0), column.max() + 1

    def rows(block: Block) -> Rows:
        codes = block.codes[levels]
        return Rows((groups, int(width)), [], [], [(column[codes], values[codes])], block.group)

    return Part(rows, np.eye(min(width, limits.TERMS + 1))[None], None)


def _crossed(blocks: Stream[Block], effects: list[Key], nested: list[Key], groups: int) -> Part:
    """Dummies for the other effects, less what the nested ones explain."""
    counts = [effect.per_group(groups) for effect in effects]
    starts = np.cumsum([1, *(count.max() for count in counts)])
    shape = (groups, int(starts[-1]) + 1)
    used = np.zeros(shape, bool)
    used[:, 0] = not nested
    columns = {}
    for effect, count, start in zip(effects, counts, starts, strict=False):
        used[:, start + 1 : start + count.max()] = np.arange(1, count.max()) < count[:, None]
        columns[effect.slot] = start + _numbered(effect.group, effect)

    def rows(block: Block) -> Rows:
        ones: Floats = np.ones(len(block.ids))
        sparse = [(column[block.codes[slot]], ones) for slot, column in columns.items()]
        return Rows(shape, [ones, ones * 0], [0, shape[1] - 1], sparse, block.group, block.weights)

    products = products_of(blocks, rows, used, nested)
    solution = products.solve(used)
    equation = Equation(rows, products.effects, solution, np.zeros(groups, int))
    return _part(equation, np.flatnonzero(solution.kept.any(axis=0)))


def _numbered(owner: Ints, effect: Key) -> Ints:
    """Each level's place among those of its owner that have rows."""
    found = np.zeros(len(owner), np.intp)
    found[effect.present] = places(owner[effect.present])
    return found
