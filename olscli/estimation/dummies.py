"""Fixed effects taken out of many dummies, which stay sparse.

The levels of every effect but the first become further dummies, which widens a row x to q. With q̄
the sparse means of q over the first effect's levels, the effects leave (q − q̄)C for a small matrix
C. Its products are C'(Σ wqq' − Σ wq̄q̄')C. That difference loses digits, so it is checked.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from olscli import limits
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats import sparse
from olscli.stats.arrays import Floats, Mask, diagonal, ratio, sandwich, slices
from olscli.stats.double import Double
from olscli.stats.moments import ill_conditioned
from olscli.stats.rows import Rows, mirrored, zero_products
from olscli.stats.stream import Stream

# Eigenvalues of the scaled products are trusted above the first, and are rounding below the second.
_SOLID, _NULL = 1e-7, 1e-12
# Where the dummies cannot be spelt out instead, six digits will do.
_USABLE = 1e-9
# Columns are collinear if the rows show a combination smaller than this share of them.
_COLLINEAR = 1e-10


def widened(rows: Rows, block: Block, keys: list[Key]) -> Rows:
    """The rows with a dummy for each level of these keys."""
    (groups, width), slots = rows.shape, list(rows.sparse)
    for key in keys:
        slots.append((block.codes[key.slot] + np.intp(width), np.broadcast_to(1.0, rows.size)))
        width += len(key.group)
    return rows._replace(shape=(groups, width), sparse=slots)


class DummyEffects:
    def __init__(self, keys: list[Key], means: Any, others: Floats) -> None:
        self.keys = keys
        self.means = means  # q̄, a scipy matrix: (the first key's levels, columns and other levels)
        self.others = others  # the other keys' effects: (their levels, columns)
        self._last: tuple[Floats, Floats] = np.zeros(0), np.zeros(0)

    @property
    def mixing(self) -> Floats:
        """C."""
        return np.vstack([np.eye(self.others.shape[1]), -self.others])

    def select(self, columns: list[int]) -> "DummyEffects":
        wide = [*columns, *range(self.others.shape[1], self.means.shape[1])]
        return DummyEffects(self.keys, self.means[:, wide], self.others[:, columns])

    def remove(self, rows: Rows, block: Block) -> Rows:
        rows, width = rows.densified(), rows.shape[1]
        means = self.means[block.codes[self.keys[0].slot]]
        effects = means[:, :width].toarray()
        if len(self.others):
            effects -= means[:, width:] @ self.others
        for at, _ in widened(rows, block, self.keys[1:]).sparse:
            effects += self.others[at - width]
        return rows._replace(dense=np.asarray(rows.dense) - effects.T)

    def dot(self, rows: Rows, block: Block, vector: Floats) -> Floats:
        """`remove(rows, block).dot(vector)`. Block after block asks about the same vector."""
        wide, (known, means) = np.append(vector[0], -self.others @ vector[0]), self._last
        if not np.array_equal(wide, known):
            self._last = wide, (means := self.means @ wide)
        rows = widened(rows, block, self.keys[1:])
        return rows.dot(wide[None]) - means.take(block.codes[self.keys[0].slot])

    def quadratic(self, matrix: Floats) -> Callable[[Rows, Block], Floats]:
        """The function `remove(rows, block).quadratic(matrix)`."""
        keys, wide = self.keys, sandwich(self.mixing, matrix)
        if math.prod(self.means.shape) > limits.CELLS:

            def spelt_out(rows: Rows, block: Block) -> Floats:
                parts = slices(rows.size, 2_000_000 // rows.shape[1])
                left = (self.remove(rows.take(at), block.take(at)).dense for at in parts)
                return np.concatenate([(x * (matrix[0] @ x)).sum(axis=0) for x in left])

            return spelt_out
        images = self.means @ wide[0]
        own = self.means.multiply(images).sum(axis=1)

        def expanded(rows: Rows, block: Block) -> Floats:
            rows, levels = widened(rows, block, keys[1:]), block.codes[keys[0].slot]
            return rows.quadratic(wide) - 2 * rows._replace(group=levels).dot(images) + own[levels]

        return expanded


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
) -> Within | None:
    """For rows whose dense columns are rid of the effects. None if too few digits would be left."""
    width = len(used)
    solid = _SOLID if len(level_weights) * width <= limits.CELLS else _USABLE
    products, means = _sums(blocks, rows_of, keys, width)
    means.data /= level_weights.repeat(np.diff(means.indptr))
    within = products - sparse.gram(means, level_weights)
    within[0, 1:] = within[1:, 0] = 0
    # Powers of two, so that scaling is exact.
    norms = np.sqrt(diagonal(products))
    scale = np.ldexp(1.0 * (norms > 0), -np.frexp(norms)[1])
    scaled = within * scale[:, None] * scale
    values, vectors = np.linalg.eigh(scaled[width:, width:])
    if _unclear(values, solid):
        return None
    root = vectors * np.sqrt(ratio(1.0, values * (values > _NULL), 0.0)) * scale[width:, None]
    shared = root.T @ within[width:, :width]
    effects = DummyEffects(keys, means, root @ shared)
    gram = Double(within[:width, :width] - shared.T @ shared)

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
    blocks: Stream[Block], rows_of: Callable[[Block], Rows], keys: list[Key], width: int
) -> tuple[Floats, Any]:
    """Σ wqq', and Σ wq over the sparse columns for each level of the first key."""
    width += sum(len(key.group) for key in keys[1:])

    def add(state: list[Any], block: Block) -> None:
        rows = widened(rows_of(block), block, keys[1:])
        rows.weighted().add_products(state[0])
        weighted = rows if rows.weights is None else rows.scaled(rows.weights)
        state[1].add(block.codes[keys[0].slot], weighted.sparse)

    halves, sums = blocks.folds(
        lambda: [zero_products((1, width)), sparse.Sums((len(keys[0].group), width))], add
    )
    return mirrored(halves)[0], sums.matrix()


def weighted_sum(blocks: Stream[Block], values: Callable[[Block], Floats]) -> float:
    def total(block: Block) -> float:
        found = values(block)
        return float(found.sum() if block.weights is None else found @ block.weights)

    return blocks.map(total).reduce(float.__add__)


def _made_singular(gram: Floats, null: Floats) -> Double:
    """PGP with P = I − VV', which takes the rounding out of the directions V."""
    gram = np.triu(gram) + np.triu(gram, 1).T
    image = (Double(gram) @ Double(null)).high
    change = (image - null @ (null.T @ image) / 2) @ null.T
    return Double(gram) - Double(change + change.T)
