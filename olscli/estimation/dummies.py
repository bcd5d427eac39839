"""Fixed effects taken out of many dummies, which stay sparse.

The levels of every effect but the first become further dummies, which widens a row x to q. With q̄
the sparse means of q over the first effect's levels, the effects leave (q − q̄)C for a matrix C.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from olscli import limits
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, sandwich, slices
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream

# Wide rows can be multiplied out while the effects after the first have no more levels than this.
OTHER_LEVELS = 2_500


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
    def multiplies_out(self) -> bool:
        return len(self.others) <= OTHER_LEVELS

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
        if math.prod(self.means.shape) > limits.CELLS:

            def spelt_out(rows: Rows, block: Block) -> Floats:
                parts = slices(rows.size, 2_000_000 // rows.shape[1])
                left = (self.remove(rows.take(at), block.take(at)).dense for at in parts)
                return np.concatenate([(x * (matrix[0] @ x)).sum(axis=0) for x in left])

            return spelt_out
        keys, wide = self.keys, sandwich(self.mixing, matrix)
        images = self.means @ wide[0]
        own = self.means.multiply(images).sum(axis=1)

        def expanded(rows: Rows, block: Block) -> Floats:
            rows, levels = widened(rows, block, keys[1:]), block.codes[keys[0].slot]
            return rows.quadratic(wide) - 2 * rows._replace(group=levels).dot(images) + own[levels]

        return expanded


def weighted_sum(blocks: Stream[Block], values: Callable[[Block], Floats]) -> float:
    def total(block: Block) -> float:
        found = values(block)
        return float(found.sum() if block.weights is None else found @ block.weights)

    return blocks.map(total).reduce(float.__add__)
