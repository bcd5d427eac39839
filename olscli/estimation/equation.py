"""Least squares on a stream of blocks: their sums of products, and the solved equation."""

from collections.abc import Callable
from typing import NamedTuple

from olscli.estimation.effects import Effects, RowsOf, Spread, absorb
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.moments import Moments, summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution, solve
from olscli.stats.stream import Stream


class Products(NamedTuple):
    """All that least squares needs to know about some columns, with any effects taken out."""

    effects: Effects | None
    spread: Spread
    moments: Moments
    noise: Floats | None  # the error in each column, if it is more than rounding

    @staticmethod
    def of(moments: Moments) -> "Products":
        spread = Spread(moments.weight, moments.means(), moments.variation())
        return Products(None, spread, moments, None)

    def solve(self, used: Mask) -> Solution:
        """The last column on the other `used` ones."""
        return solve(self.moments, used, self.noise)

    def select(self, columns: list[int]) -> "Products":
        effects, (weight, means, variation), (anchor, gram), noise = self
        return Products(
            effects and effects.select(columns),
            Spread(weight, means[:, columns], variation[:, columns]),
            Moments(anchor[:, columns], gram[:, columns][:, :, columns]),
            None if noise is None else noise[:, columns],
        )


def products_of(blocks: Stream[Block], rows_of: RowsOf, used: Mask, keys: list[Key]) -> Products:
    if keys:
        return Products(*absorb(blocks, rows_of, used, keys))
    return Products.of(summarise(blocks.map(rows_of), (used.shape[0], used.shape[1]), used))


class Equation(NamedTuple):
    """A solved regression: all that a covariance needs. It holds no data, so workers can use it."""

    raw: RowsOf
    effects: Effects | None
    solution: Solution
    n: Ints

    @property
    def k(self) -> Ints:
        """Parameters, the effects among them."""
        return self.solution.kept.sum(axis=1) + (self.effects.rank if self.effects else 0)

    @property
    def df(self) -> Ints:
        return self.n - self.k

    @property
    def shape(self) -> tuple[int, int]:
        groups, width = self.solution.kept.shape
        return groups, width

    def rows(self, block: Block) -> Rows:
        """The block as the solution sees it: anchored, and with any effects taken out."""
        if self.effects:
            return self.effects.remove(self.raw(block), block)
        return self.raw(block).minus(self.solution.anchor)

    def residuals(self, block: Block) -> Floats:
        return self.rows(block).dot(self.solution.residual)

    def leverage(self, block: Block, rows: Rows) -> Floats:
        """Of each row, or of each of its copies if it has a count."""
        hat = covariance.leverage(rows, self.solution)
        hat = hat + self.effects.leverage(block) if self.effects else hat
        return hat if block.counts is None else hat / block.counts

    def sized(self, blocks: Stream[Block]) -> Stream[Block]:
        """Blocks that are small enough for their rows and scores."""
        dense = self.effects or self.solution.delicate
        return narrowed(blocks, self.shape[1]) if dense else blocks

    def weighted_sum(self, blocks: Stream[Block], values: Callable[[Block], Floats]) -> float:
        def total(block: Block) -> float:
            found = values(block)
            return float(found.sum() if block.weights is None else found @ block.weights)

        return self.sized(blocks).map(total).reduce(float.__add__)
