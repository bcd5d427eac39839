"""Taking fixed effects out of a model's columns."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key, all_codes
from olscli.stats.arrays import EPSILON, Floats, Ints, Mask, ratio
from olscli.stats.effects import Network
from olscli.stats.moments import Moments, any_row, summarise
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream

RowsOf = Callable[[Block], Rows]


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

    @property
    def rank(self) -> Ints:
        """The parameters that the effects take in each group, the constant among them."""
        return 1 + np.sum([key.per_group(len(self.anchor)) - 1 for key in self.keys], axis=0)

    def select(self, columns: list[int]) -> "Effects":
        """The effects of some of the columns."""
        values = [values[columns] for values in self.values]
        return self._replace(anchor=self.anchor[:, columns], values=values)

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


def absorb(
    blocks: Stream[Block], rows_of: RowsOf, used: Mask, keys: list[Key]
) -> tuple[Effects, Spread, Moments, Floats]:
    """Each column's effects and spread, the moments of what they leave, and that one's error."""
    shape = (used.shape[0], used.shape[1])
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
    within = narrowed(blocks, shape[1]).map(lambda block: effects.remove(rows_of(block), block))
    return effects, spread, summarise(within, shape, used, centred=True), noise


def _with_other_effects(
    blocks: Stream[Block], rows_of: RowsOf, effects: Effects, norms: Floats
) -> Effects:
    keys = effects.keys
    targets = np.concatenate(_level_sums(blocks, rows_of, effects, keys[1:]), axis=1)
    weights = _all_weights(blocks)
    network = Network(all_codes(blocks, keys), [len(key.group) for key in keys], weights)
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


def nested_levels(blocks: Stream[Block], effects: Effects, clusters: list[Key]) -> Ints:
    """fixest does not count an effect whose levels each lie within one cluster."""
    groups = len(effects.anchor)
    total = np.zeros(groups, np.int64)
    for effect in effects.keys:
        nested = np.zeros(groups, bool)
        for cluster in clusters:
            nested |= cluster.slot == effect.slot or _lies_within(blocks, groups, effect, cluster)
        total += nested * (effect.per_group(groups) - 1)
    return total


def _lies_within(blocks: Stream[Block], groups: int, effect: Key, cluster: Key) -> Mask:
    """For each group. Without --by, the first rows are nearly always enough to say no."""
    if groups == 1 and _straddling(blocks.first(), effect, cluster).any():
        return np.array([False])
    return effect.per_group(groups, _straddling(blocks, effect, cluster)) == 0


def _straddling(blocks: Stream[Block], effect: Key, cluster: Key) -> Mask:
    levels, clusters, size = effect.slot, cluster.slot, len(effect.group)

    def add(extremes: Ints, block: Block) -> None:
        at, codes = block.codes[levels].astype(np.intp), block.codes[clusters]
        np.maximum.at(extremes[0], at, codes)
        np.maximum.at(extremes[1], at, -codes)

    def start() -> Ints:
        return np.full((2, size), 1 - 2**31, np.int32)

    high, low = blocks.fold(start, add, lambda a, b: np.maximum(a, b))
    return high > -low
