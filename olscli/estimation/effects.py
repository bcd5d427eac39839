"""The fixed effects of a model's columns, and taking them out of its rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.dummies import DummyEffects
from olscli.estimation.links import Links
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.double import Double, two_sum
from olscli.stats.effects import joint_rank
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
    keys: list[Key]  # those that no other determines, the one with the most levels first
    links: Links
    level_weights: Floats  # of the first key
    values: dict[int, list[Floats]]  # by column: each key's effects
    lows: dict[int, list[Floats]]  # the values' further digits, where they matter
    dummies: DummyEffects | None = None  # for the columns that have no values

    @property
    def rank(self) -> Ints:
        """The parameters that the effects take in each group, the constant among them."""
        return np.maximum(joint_rank(self.links.shared), 1)

    @property
    def has_leverage(self) -> bool:
        return len(self.keys) == 1

    def leverage(self, block: Block) -> Floats:
        """The first effect's share of each row's leverage."""
        weights = 1.0 if block.weights is None else block.weights
        return weights / self.level_weights[block.codes[self.keys[0].slot]]

    def identifies(self, block: Block) -> Mask:
        """Whether the data tell the sum of the effects at each row's levels."""
        return self.links.identifies(block)

    def select(self, columns: list[int]) -> "Effects":
        """The effects of some of the columns."""
        values, lows = (
            {new: held[old] for new, old in enumerate(columns) if old in held}
            for held in (self.values, self.lows)
        )
        dummies = self.dummies and self.dummies.select(columns)
        return self._replace(
            anchor=self.anchor[:, columns], values=values, lows=lows, dummies=dummies
        )

    def remove(self, rows: Rows, block: Block) -> Rows:
        """What the effects leave of the rows, which is dense."""
        if self.dummies:
            return self.dummies.remove(self.remove_from_dense(rows, block), block)
        return self.remove_from_dense(rows.densified() if rows.sparse else rows, block)

    def remove_from_dense(self, rows: Rows, block: Block) -> Rows:
        codes = [block.codes[key.slot].astype(np.intp) for key in self.keys if self.values]
        if self.lows:
            return self._remove_exactly(rows, codes)
        rows = rows.minus(self.anchor)
        for at, vector in zip(rows.columns, rows.dense, strict=True):
            for code, values in zip(codes, self.values.get(at, []), strict=False):
                vector -= values.take(code)
        return rows

    def _remove_exactly(self, rows: Rows, codes: list[Ints]) -> Rows:
        left = []
        for at, vector in zip(rows.columns, rows.dense, strict=True):
            high, lost = two_sum(vector, -rows.pick(self.anchor, at))
            lost += rows.double(vector).low
            for which, values in enumerate(self.values.get(at, [])):
                high, error = two_sum(high, -values.take(codes[which]))
                lost += error - self.lows[at][which].take(codes[which])
            left.append(Double(*two_sum(high, lost)))
        return rows.with_dense(left)

    def dot(self, vector: Floats) -> Callable[[Rows, Block], Floats]:
        """The function `remove(rows, block).dot(vector)`, which spells out no dummies."""
        if not self.dummies:
            return lambda rows, block: self.remove(rows, block).dot(vector)
        dot = self.dummies.dot
        return lambda rows, block: dot(self.remove_from_dense(rows, block), block, vector)


def nested_levels(blocks: Stream[Block], effects: Effects, clusters: list[Key]) -> Ints:
    """fixest does not count the effects whose levels each lie within one cluster."""
    return np.maximum(effects.links.nested_rank(blocks, clusters) - 1, 0)
