"""Taking fixed effects out of a model's columns."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.data.blocks import Block
from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.stats.arrays import EPSILON, Floats, Ints, Mask, ratio
from olscli.stats.effects import Network, surviving_levels
from olscli.stats.moments import any_row
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream

RowsOf = Callable[[Block], Rows]


class Key(NamedTuple):
    """An identifier whose levels each lie within one --by group."""

    slot: int
    group: Ints  # of each level
    present: Mask  # whether each level still has rows

    def counts(self, blocks: Stream[Block]) -> Ints:
        slot, size = self.slot, len(self.group)
        return blocks.fold(
            lambda: np.zeros(size, np.int64),
            lambda total, block: np.add.at(total, block.codes[slot], 1),
        )

    def per_group(self, groups: int, chosen: Mask | None = None) -> Ints:
        """How many levels each group has, or how many of the chosen ones."""
        return np.bincount(self.group[self.present if chosen is None else chosen], minlength=groups)


def check_room(levels: int, width: int) -> None:
    if levels * width > limits.CELLS:
        raise DataError(
            f"{levels:,} fixed effects or clusters, times {width:,} columns, are past the limit of "
            f"{limits.CELLS:,}. Use fewer terms, or fewer rows at a time with --where."
        )


class Spread(NamedTuple):
    """Of each column, before any effects are taken out."""

    weight: Floats
    means: Floats
    variation: Floats  # Σ w (x − mean)²


class Effects(NamedTuple):
    anchor: Floats
    keys: list[Key]  # the one with the most levels first
    values: list[Floats]  # for each key: (columns, levels)
    level_weights: Floats  # of the first key

    def remove(self, rows: Rows, block: Block) -> Rows:
        rows = rows.minus(self.anchor).densified()
        for key, values in zip(self.keys, self.values, strict=False):
            codes = block.codes[key.slot].astype(np.intp)
            for column, effect in zip(rows.dense[1:], values[1:], strict=True):
                column -= effect.take(codes)
        return rows

    def leverage(self, block: Block) -> Floats:
        """The first effect's share of each row's leverage."""
        weights = 1.0 if block.weights is None else block.weights
        return weights / self.level_weights[block.codes[self.keys[0].slot]]


def without_singletons(blocks: Stream[Block], keys: list[Key]) -> Stream[Block]:
    counts = [key.counts(blocks) for key in keys]
    if not any((count == 1).any() for count in counts):
        return blocks
    if len(keys) == 1:
        alive = [counts[0] > 1]
    else:
        alive = surviving_levels(_all_codes(blocks, keys), counts)
    # A dropped row was the last in one of its levels, so the levels alone tell which rows stay.
    pairs = [(key.slot, levels) for key, levels in zip(keys, alive, strict=True)]
    return blocks.flat_map(
        lambda block: block.kept(np.logical_and.reduce([ok[block.codes[at]] for at, ok in pairs]))
    )


def absorb(
    blocks: Stream[Block], rows_of: RowsOf, shape: tuple[int, int], keys: list[Key]
) -> tuple[Effects, Spread, Floats]:
    """Each column's effects and spread, and a bound on the error in what the effects leave."""
    keys = sorted(keys, key=lambda key: -len(key.group))
    check_room(len(keys[0].group), shape[1])
    effects = Effects(any_row(blocks.map(rows_of), shape), keys, [], np.zeros(0))
    sums, squares = _level_sums(blocks, rows_of, effects, keys[:1], squares=True)
    effects = effects._replace(values=[ratio(sums, sums[0], 0.0)], level_weights=sums[0].copy())
    totals = np.array([np.bincount(keys[0].group, row, shape[0]) for row in sums], float).T
    offsets = ratio(totals, totals[:, :1], 0.0)
    variation = np.maximum(squares.T - totals * offsets, 0)
    spread = Spread(totals[:, 0], effects.anchor + offsets, variation)
    noise = 1e-12 * np.sqrt(squares.T)
    noise += 3 * EPSILON * np.abs(effects.anchor) * np.sqrt(totals[:, :1])
    if len(keys) > 1:
        effects = _with_other_effects(blocks, rows_of, effects, np.sqrt(variation))
        noise += 1e-7 * np.sqrt(variation)
    return effects, spread, noise


def _with_other_effects(
    blocks: Stream[Block], rows_of: RowsOf, effects: Effects, norms: Floats
) -> Effects:
    keys = effects.keys
    targets = np.concatenate(_level_sums(blocks, rows_of, effects, keys[1:]), axis=1)
    weights = _all_weights(blocks)
    network = Network(_all_codes(blocks, keys), [len(key.group) for key in keys], weights)
    # Scaled to norm 1 in every group, so that one tolerance suits them all.
    scales = norms[np.concatenate([key.group for key in keys[1:]])].T
    tasks = (partial(network.solve, target) for target in ratio(targets, scales, 0.0)[1:])
    solved = np.array([np.zeros(targets.shape[1]), *in_order(tasks)]) * scales
    first, others = effects.values[0], network.split(solved)
    first[1:] -= list(in_order(partial(network.first_means, row) for row in solved[1:]))
    return effects._replace(values=[first, *others])


def _level_sums(
    blocks: Stream[Block], rows_of: RowsOf, effects: Effects, keys: list[Key], squares: bool = False
) -> list[Floats]:
    """Σ w x by level for each key, of what `effects` leaves; and then Σ w x² by group."""
    groups, width = effects.anchor.shape
    sizes = [len(key.group) for key in keys] + [groups] * squares

    def add(totals: list[Floats], block: Block) -> None:
        for part in block.split(width):
            rows = effects.remove(rows_of(part), part)
            weighted = rows if rows.weights is None else rows.scaled(rows.weights)
            for total, key in zip(totals, keys, strict=False):
                weighted.add_sums(total, part.codes[key.slot].astype(np.intp))
            if squares and rows.group is None:
                totals[-1][:, 0] += np.vecdot(weighted.dense, rows.dense)
            elif squares:
                weighted.scaled(np.asarray(rows.dense)).add_sums(totals[-1], rows.group)

    return blocks.totals([(width, size) for size in sizes], add)


def _all_weights(blocks: Stream[Block]) -> Floats | None:
    parts = blocks.flat_map(lambda b: [] if b.weights is None else [b.weights.copy()]).collect()
    return np.concatenate(parts) if parts else None


def _all_codes(blocks: Stream[Block], keys: list[Key]) -> list[Ints]:
    """Every row's levels, in the smallest type that holds them."""
    types = [np.min_scalar_type(-len(key.group)) for key in keys]
    parts = blocks.map(
        lambda block: [block.codes[k.slot].astype(t) for k, t in zip(keys, types, strict=True)]
    ).collect()
    return [np.concatenate(codes) for codes in zip(*parts, strict=True)]
