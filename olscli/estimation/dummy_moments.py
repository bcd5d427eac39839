"""The moments of what fixed effects leave of sparse dummies.

In the terms of `dummies`, they are C'(Σ wqq' − Σ wq̄q̄')C. That difference loses digits, so it is
checked.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from olscli import limits
from olscli.estimation.dummies import DummyEffects, weighted_sum, widened
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats import sparse
from olscli.stats.arrays import Floats, Mask, diagonal, ratio, slices
from olscli.stats.double import Double
from olscli.stats.moments import ill_conditioned
from olscli.stats.network import Network
from olscli.stats.rows import Rows, mirrored, zero_products
from olscli.stats.stream import Stream

# Eigenvalues of the scaled products are trusted above the first, and are rounding below the second.
_SOLID, _NULL = 1e-7, 1e-12
# Where the dummies cannot be spelt out instead, six digits will do.
_USABLE = 1e-9
# Columns are collinear if the rows show a combination smaller than this share of them.
_COLLINEAR = 1e-10
_AT_ONCE = 4  # columns that are spelt out for every level


class Within(NamedTuple):
    effects: DummyEffects
    gram: Double  # of what they leave
    noise: Floats
    sums: Floats  # Σ wx
    squares: Floats  # Σ wx²


def absorb_dummies(
    blocks: Stream[Block],
    rows_of: Callable[[Block], Rows],
    used: Mask,
    keys: list[Key],
    level_weights: Floats,
    network: Network | None,
) -> Within | None:
    """For rows whose dense columns are rid of the effects. None if too few digits would be left.

    Give the `network` if the other effects have too many levels to be multiplied out.
    """
    width = len(used)
    solid = _SOLID if len(level_weights) * width <= limits.CELLS else _USABLE
    products, shared, means = _sums(blocks, rows_of, keys, width, joined=not network)
    means.data /= level_weights.repeat(np.diff(means.indptr))
    within = products - sparse.gram(means[:, :width] if network else means, level_weights)
    within[0, 1:] = within[1:, 0] = 0
    # Powers of two, so that scaling is exact.
    norms = np.sqrt(diagonal(products))
    scale = np.ldexp(1.0 * (norms > 0), -np.frexp(norms)[1])
    if network:
        others, explained = _by_iteration(network, shared, means, scale)
    else:
        values, vectors = np.linalg.eigh((within * scale[:, None] * scale)[width:, width:])
        if _unclear(values, solid):
            return None
        root = vectors * np.sqrt(ratio(1.0, values * (values > _NULL), 0.0)) * scale[width:, None]
        white = root.T @ within[width:, :width]
        others, explained = root @ white, white.T @ white
    effects = DummyEffects(keys, means, others)
    gram = Double(within[:width, :width] - explained)

    at = np.flatnonzero(used & (norms[:width] > 0))
    square, scales = np.ix_(at, at), scale[at, None] * scale[at]
    scaled = gram.high[square] * scales
    noise = np.zeros(width)
    if len(at) and ill_conditioned(scaled[None], solid)[0]:
        values, vectors = np.linalg.eigh(scaled)
        null = vectors[:, values < _NULL]
        probe = np.zeros((1, width))
        probe[0, at] = null @ np.random.default_rng(0).choice([-1, 1], null.shape[1]) * scale[at]
        left = weighted_sum(blocks, lambda block: effects.dot(rows_of(block), block, probe) ** 2)
        if _unclear(values, solid) or left > _COLLINEAR**2 * null.shape[1]:
            return None
        gram[square] = _made_singular(scaled, null).scaled(1 / scales)
        noise = _COLLINEAR * norms[:width]
    return Within(effects, gram, noise, products[0, :width], norms[:width] ** 2)


def _unclear(values: Floats, solid: float) -> bool:
    return bool(((values >= _NULL) & (values < solid)).any())


def _sums(
    blocks: Stream[Block],
    rows_of: Callable[[Block], Rows],
    keys: list[Key],
    width: int,
    joined: bool,
) -> tuple[Floats, list[Floats], Any]:
    """Σ wqq' if `joined`, or else Σ wxx' and Σ wx by level of each other key; and Σ wq by level."""
    first, *others = keys
    wide, apart = width + sum(len(key.group) for key in others), [] if joined else others

    def start() -> list[Any]:
        tables = (np.zeros((width, len(key.group))) for key in apart)
        halves = zero_products((1, wide if joined else width))
        return [halves, sparse.Sums((len(first.group), wide)), *tables]

    def add(totals: list[Any], block: Block) -> None:
        narrow = rows_of(block)
        rows = widened(narrow, block, others)
        (rows if joined else narrow).weighted().add_products(totals[0])
        rows = rows if rows.weights is None else rows.scaled(rows.weights)
        totals[1].add(block.codes[first.slot], rows.sparse)
        for total, key in zip(totals[2:], apart, strict=True):
            rows._replace(sparse=rows.sparse[: -len(apart)]).add_sums(total, block.codes[key.slot])

    halves, sums, *shared = blocks.folds(start, add)
    return mirrored(halves)[0], shared, sums.matrix()


def _by_iteration(
    network: Network, sums: list[Floats], means: Any, scale: Floats
) -> tuple[Floats, Floats]:
    """The other effects of each column, and the products of what they explain."""
    targets = np.concatenate(sums, axis=1).T
    targets[:, 0] = 0
    values, images = np.zeros((2, *targets.shape))
    for some in slices(len(scale), _AT_ONCE):
        targets[:, some] -= network.other_sums(means[:, some].toarray())
        solved = network.solve(targets[:, some] * scale[some], 1e-4)
        values[:, some] = ratio(solved, scale[some], 0.0)
        images[:, some] = network.apply(values[:, some])
    # In this form the error of the iterations enters only by its square.
    half = values.T @ (targets - images / 2)
    return values, half + half.T


def _made_singular(gram: Floats, null: Floats) -> Double:
    """PGP with P = I − VV', which takes the rounding out of the directions V."""
    gram = np.triu(gram) + np.triu(gram, 1).T
    image = (Double(gram) @ Double(null)).high
    change = (image - null @ (null.T @ image) / 2) @ null.T
    return Double(gram) - Double(change + change.T)
