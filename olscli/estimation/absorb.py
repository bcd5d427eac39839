"""Solving for each column's fixed effects, and the moments of what they leave."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from olscli import limits
from olscli.estimation import dummies
from olscli.estimation.dummy_moments import absorb_dummies
from olscli.estimation.effects import Effects, RowsOf, Spread, check_room
from olscli.estimation.links import Links
from olscli.parallel import in_order
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key, all_codes
from olscli.stats.arrays import EPSILON, Floats, Ints, Mask, diagonal, ratio
from olscli.stats.crosstab import crosstabs
from olscli.stats.double import Double
from olscli.stats.moments import Moments, any_row, ill_conditioned, products, summarise
from olscli.stats.network import Network
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream

# The effects absorb a column if they leave less than this share of its typical size.
_ABSORBED = 1e-12
# Dummies stay sparse from this many, and this many cells.
_MANY_DUMMIES, _SPELT_OUT = 8, 4_000_000


class Absorbed(NamedTuple):
    effects: Effects
    spread: Spread
    moments: Moments  # of what the effects leave
    noise: Floats  # the norm of the error in that, by column


def layout(blocks: Stream[Block], rows_of: RowsOf) -> tuple[list[int], int]:
    """The rows' dense columns, and the number of their sparse slots."""
    examples = blocks.first().map(lambda block: rows_of(block.take(slice(1)))).collect()
    return (examples[0].columns, len(examples[0].sparse)) if examples else ([], 0)


def absorb(blocks: Stream[Block], rows_of: RowsOf, used: Mask, keys: list[Key]) -> Absorbed:
    keys = sorted(keys, key=lambda key: -np.count_nonzero(key.present))
    if len(used) == 1 and (found := _absorb_sparse(blocks, rows_of, used, keys)):
        return found
    return _absorb_dense(blocks, rows_of, used, keys)[0]


def _absorb_sparse(
    blocks: Stream[Block], rows_of: RowsOf, used: Mask, keys: list[Key]
) -> Absorbed | None:
    """Unless the dummies are few enough to spell out, or must be for their digits."""
    width = used.shape[1]
    roomy = len(keys[0].group) * width <= limits.CELLS
    if roomy and (width < _MANY_DUMMIES or _too_wide(keys)):
        return None
    dense, _ = layout(blocks, rows_of)
    count = width - len(dense)
    if count < (_MANY_DUMMIES if roomy else 1):
        return None
    if roomy and count * blocks.map(lambda block: len(block.ids)).reduce(int.__add__) < _SPELT_OUT:
        return None

    def dense_rows(block: Block) -> Rows:
        rows = rows_of(block)
        return Rows.of(rows.dense)._replace(weights=rows.weights, lows=rows.lows)

    (effects, spread, moments, noise), network = _absorb_dense(
        blocks, dense_rows, used[:, dense], keys
    )
    if network and not _too_wide(effects.keys):
        network = None
    elif network:
        check_room(len(effects.keys[1].group), width)
    anchor = np.zeros(used.shape)
    anchor[:, dense] = effects.anchor
    values, lows = ({dense[at]: held[at] for at in held} for held in (effects.values, effects.lows))
    effects = effects._replace(anchor=anchor, values=values, lows=lows)
    left = used[0].copy()
    left[dense] &= diagonal(moments.gram.high)[0] > noise[0] ** 2
    found = absorb_dummies(
        blocks,
        lambda block: effects.remove_from_dense(rows_of(block), block),
        left,
        effects.keys,
        effects.level_weights,
        network,
    )
    if not found:
        return None
    means = found.sums / spread.weight
    variation = np.maximum(found.squares - found.sums * means, 0)
    means[dense], variation[dense] = spread.means[0], spread.variation[0]
    found.noise[dense] += noise[0]
    return Absorbed(
        effects._replace(dummies=found.effects),
        Spread(spread.weight, means[None], variation[None]),
        Moments(np.zeros(used.shape), found.gram[None]),
        found.noise[None],
    )


def _too_wide(keys: list[Key]) -> bool:
    return sum(len(key.group) for key in keys[1:]) > dummies.OTHER_LEVELS


def _absorb_dense(
    blocks: Stream[Block], rows_of: RowsOf, used: Mask, keys: list[Key]
) -> tuple[Absorbed, Network | None]:
    groups, width = used.shape
    check_room(len(keys[0].group), width)
    codes = all_codes(blocks, keys) if len(keys) > 1 else []
    links = Links.of(keys, codes, groups)
    needed = links.needed()
    anchor = any_row(blocks.map(rows_of), (groups, width))
    effects = Effects(anchor, [keys[at] for at in needed], links, np.zeros(0), {}, {})
    blocks = narrowed(blocks, width)

    def within(effects: Effects) -> Stream[Rows]:
        return blocks.map(lambda block: effects.remove(rows_of(block), block))

    network, sums, squares = _first_pass(blocks, rows_of, effects, codes)
    del codes
    spread = _spread(effects, sums[0], squares)
    if network and len(needed) > 2:
        null = zip(effects.keys, network.null_vector(), strict=True)
        links = links._replace(null={key.slot: values for key, values in null})
    values = _level_values(effects.keys, network, sums, squares)
    effects = effects._replace(links=links, values=values, level_weights=sums[0][0].copy())
    noise = 3 * EPSILON * np.sqrt(spread.variation + spread.weight[:, None] * spread.means**2)

    # The effects are right to a share of each column's size. That will do, unless the columns or
    # some combination of them are left far smaller than they were.
    gram = products(within(effects), (groups, width))
    scale = ratio(used, np.sqrt(squares.T), 0.0)
    scaled = gram * scale[:, :, None] * scale[:, None, :]
    diagonal(scaled)[scale == 0] = 1
    if not ill_conditioned(scaled).any():
        return Absorbed(
            effects, spread, Moments(np.zeros_like(anchor), Double(gram)), noise
        ), network
    effects = effects._replace(lows={at: list(map(np.zeros_like, values[at])) for at in values})
    *sums, squares = _level_sums(blocks, rows_of, effects)
    effects = effects._replace(lows=_level_values(effects.keys, network, sums, squares, 1e-4))
    del sums
    noise += (1e-11 if len(needed) > 1 else 1e-15) * np.sqrt(squares.T)
    typical = _typical_sizes(blocks.map(rows_of), (groups, width))
    sizes = np.minimum(np.sqrt(spread.variation), typical * np.sqrt(spread.weight[:, None]))
    moments = summarise(within(effects), (groups, width), used, centred=True)
    return Absorbed(effects, spread, moments, noise + _ABSORBED * sizes), network


def _first_pass(
    blocks: Stream[Block], rows_of: RowsOf, effects: Effects, codes: list[Ints]
) -> tuple[Network | None, list[Floats], Floats]:
    """The level sums and squares, and the network if there are several effects."""
    tasks: list[Callable[[], Any]] = [partial(_level_sums, blocks, rows_of, effects)]
    first, *others = needed = effects.links.needed()
    if others:  # Sorting the rows into tables takes one core, so it runs beside the pass.
        sizes = [len(key.group) for key in effects.keys]
        tasks.append(partial(crosstabs, [codes[at] for at in needed], sizes, _all_weights(blocks)))
    (*sums, squares), *tables = in_order(tasks)
    islands = [effects.links.islands[first, at].second for at in others]
    network = Network(tables[0], [total[0] for total in sums], islands) if others else None
    return network, sums, squares


def _level_sums(blocks: Stream[Block], rows_of: RowsOf, effects: Effects) -> list[Floats]:
    """Σ w x by level for each key, of what `effects` leaves; and then Σ w x² by group."""
    groups, width = effects.anchor.shape
    sizes = [len(key.group) for key in effects.keys] + [groups]

    def add(totals: list[Floats], block: Block) -> None:
        rows = effects.remove(rows_of(block), block)
        rows = rows._replace(dense=np.asarray(rows.dense))
        weighted = rows if rows.weights is None else rows.scaled(rows.weights)
        for total, key in zip(totals, effects.keys, strict=False):
            weighted.add_sums(total, block.codes[key.slot].astype(np.intp))
        if rows.group is None:
            totals[-1][:, 0] += np.vecdot(weighted.dense, rows.dense)
        else:
            weighted.scaled(np.asarray(rows.dense)).add_sums(totals[-1], rows.group)

    return blocks.totals([(width, size) for size in sizes], add)


def _spread(effects: Effects, sums: Floats, squares: Floats) -> Spread:
    owner, groups = effects.keys[0].group, len(effects.anchor)
    totals = np.array([np.bincount(owner, row, groups) for row in sums], float).T
    offsets = ratio(totals, totals[:, :1], 0.0)
    variation = np.maximum(squares.T - totals * offsets, 0)
    return Spread(totals[:, 0], effects.anchor + offsets, variation)


def _level_values(
    keys: list[Key], network: Network | None, sums: list[Floats], squares: Floats, goal: float = 1
) -> dict[int, list[Floats]]:
    """The effects that give these sums. The constant has none."""
    first, others = ratio(sums[0][1:], sums[0][0], 0.0), []
    if network:
        targets = np.concatenate(sums[1:], axis=1)[1:].T - network.other_sums(first.T)
        # Scaled to norm 1 in every group, so that one tolerance suits them all.
        scales = np.sqrt(squares[1:].T)[np.concatenate([key.group for key in keys[1:]])]
        solved = network.solve(ratio(targets, scales, 0.0), goal) * scales
        first -= network.first_means(solved).T
        others = [values.T.copy() for values in network.split(solved)]
    return dict(enumerate(map(list, zip(first, *others, strict=True)), 1))


def _typical_sizes(rows: Stream[Rows], shape: tuple[int, int]) -> Floats:
    """The geometric mean of each column's values but zero, which a few huge ones hardly move."""

    def add(totals: list[Floats], part: Rows) -> None:
        part.mapped(lambda values: np.frexp(values)[1] * 1.0).add_sums(totals[0], part.group)
        part.mapped(lambda values: (values != 0) * 1.0).add_sums(totals[1], part.group)

    digits, counts = rows.totals([shape[::-1]] * 2, add)
    return np.exp2(ratio(digits, counts, 0.0)).T


def _all_weights(blocks: Stream[Block]) -> Floats | None:
    parts = blocks.flat_map(lambda b: [] if b.weights is None else [b.weights.copy()]).collect()
    return np.concatenate(parts) if parts else None
