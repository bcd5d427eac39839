"""Least squares on a stream of blocks: their sums of products, and the solved equation."""

from collections.abc import Callable
from typing import NamedTuple

from olscli.estimation.dummies import DummyEffects, weighted_sum
from olscli.estimation.effects import Effects, RowsOf, Spread
from olscli.estimation.powers import Monomial, shared_noise
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.moments import Moments, summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution, rounding_noise, solve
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

    def with_powers(self, monomials: dict[int, Monomial]) -> "Products":
        """Knowing which columns are exact powers and products of the same variables."""
        if not monomials:
            return self
        noise = rounding_noise(self.moments) if self.noise is None else self.noise
        return self._replace(noise=shared_noise(noise, monomials, self.spread))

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
        from olscli.estimation.absorb import absorb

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

    @property
    def dummies(self) -> DummyEffects | None:
        """The effects of dummies that need not be spelt out."""
        dummies = self.effects.dummies if self.effects else None
        return dummies if dummies and dummies.multiplies_out else None

    def rows(self, block: Block) -> Rows:
        """The block as the solution sees it: anchored, and with any effects taken out."""
        if self.effects:
            return self.effects.remove(self.raw(block), block)
        return self.solution.anchored(self.raw(block))

    def sparse_rows(self, block: Block) -> Rows:
        """Like `rows`, but with the effects of `dummies` still to be taken out."""
        if self.effects and self.dummies:
            return self.effects.remove_from_dense(self.raw(block), block)
        return self.rows(block)

    def residuals(self, block: Block, sparse_rows: Rows | None = None) -> Floats:
        rows = sparse_rows or self.sparse_rows(block)
        if self.dummies:
            return self.dummies.dot(rows, block, self.solution.residual)
        return self.solution.residuals(rows)

    def leverage(self, block: Block, rows: Rows) -> Floats:
        """Of each row, or of each of its copies if it has a count."""
        return self._whole_leverage(block, covariance.leverage(rows, self.solution))

    def sparse_leverage(self) -> Callable[[Block, Rows], Floats]:
        """`leverage`, for `sparse_rows`."""
        if not self.dummies:
            return self.leverage
        quadratic = self.dummies.quadratic(self.solution.bread)
        return lambda block, rows: self._whole_leverage(
            block, quadratic(rows, block) * (1.0 if rows.weights is None else rows.weights)
        )

    def _whole_leverage(self, block: Block, hat: Floats) -> Floats:
        hat = hat + self.effects.leverage(block) if self.effects else hat
        return hat if block.counts is None else hat / block.counts

    def sized(self, blocks: Stream[Block], sparse: bool = False) -> Stream[Block]:
        """Blocks that are small enough for their rows and scores, or for their `sparse_rows`."""
        dense = (self.effects or self.solution.delicate) and not (sparse and self.dummies)
        return narrowed(blocks, self.shape[1]) if dense else blocks

    def weighted_sum(self, blocks: Stream[Block], values: Callable[[Block], Floats]) -> float:
        return weighted_sum(self.sized(blocks), values)
