"""Double-double arrays: about 32 digits from pairs of float64 (Dekker 1971)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from olscli.stats.arrays import Floats, Ints


def two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """a + b, and its rounding error."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Floats) -> tuple[Floats, Floats]:
    scaled = a * (2.0**27 + 1)
    high = scaled - (scaled - a)
    return high, a - high


def _two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    product = a * b
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


class Double:
    """high + low, where `high` is the nearest float64."""

    __slots__ = ("high", "low")

    def __init__(self, high: Floats, low: Floats | None = None) -> None:
        self.high = high
        self.low = np.zeros(high.shape) if low is None else low

    def __getitem__(self, index: Any) -> "Double":
        return Double(self.high[index], self.low[index])

    def __setitem__(self, index: Any, value: "Double") -> None:
        self.high[index], self.low[index] = value.high, value.low

    def __add__(self, other: "Double") -> "Double":
        total, error = two_sum(self.high, other.high)
        return Double(*two_sum(total, error + self.low + other.low))

    def __sub__(self, other: "Double") -> "Double":
        return self + Double(-other.high, -other.low)

    def minus(self, other: Floats) -> "Double":
        total, error = two_sum(self.high, -other)
        return Double(*two_sum(total, error + self.low)) if self.low.any() else Double(total, error)

    def __mul__(self, other: "Double") -> "Double":
        product, error = _two_product(self.high, other.high)
        error += self.high * other.low + self.low * other.high
        total = product + error
        return Double(total, error - (total - product))

    def __truediv__(self, other: "Double") -> "Double":
        first = Double(self.high / other.high)
        return first + Double((self - first * other).high / other.high)

    def __matmul__(self, other: "Double") -> "Double":
        """Right to 30 digits of the norms of the rows and the columns that meet."""
        left, right = self.slices(), other.mT.slices().mT
        rest = left[2] @ other.high + (left[0] + left[1]) @ right[2]
        return total_of(rest, (a @ b for a in left[1::-1] for b in right[1::-1]))

    @property
    def mT(self) -> "Double":
        return Double(self.high.mT, self.low.mT)

    def slices(self, out: Floats | None = None, owner: Ints | None = None) -> Floats:
        """Three or more arrays that add up to this. Products of all but the last sum exactly.

        The sums run over the last axis, or over each owner's values. Each slice is rounded to 2⁻²⁶
        of their norm, so by Cauchy-Schwarz they fit 53 bits (Ozaki et al. 2012).
        """
        out = np.empty((3, *self.high.shape)) if out is None else out
        rest = self.high
        for depth, part in enumerate(out[:-1], 1):
            squares = np.vecdot(rest, rest) if owner is None else np.bincount(owner, rest * rest)
            rounder = np.ldexp(1.5, np.frexp(np.sqrt(squares))[1] + 26)
            rounder = rounder[..., None] if owner is None else rounder[owner]
            np.add(rest, rounder, out=part)
            part -= rounder
            rest = np.subtract(rest, part, out=out[-1])
            if depth == 2:
                rest += self.low
        return out

    def scaled(self, powers_of_two: Floats) -> "Double":
        return Double(self.high * powers_of_two, self.low * powers_of_two)

    def masked(self, keep: Any) -> "Double":
        return Double(np.where(keep, self.high, 0.0), np.where(keep, self.low, 0.0))

    def sum(self) -> "Double":
        """The sum over the last axis."""
        total = self[..., 0]
        for index in range(1, self.high.shape[-1]):
            total = total + self[..., index]
        return total


def total_of(small: Any, parts: Iterable[Any]) -> Double:
    """The sum of some arrays, and of one so small that its rounding does not matter."""
    total: Floats = np.zeros(1)
    lost = small
    for part in parts:
        total, error = two_sum(total, part)
        lost = lost + error
    return Double(*two_sum(total, lost))
