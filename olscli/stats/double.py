"""Double-double arrays: about 32 digits from pairs of float64 (Dekker 1971)."""

from typing import Any

import numpy as np

from olscli.stats.arrays import Floats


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

    def __mul__(self, other: "Double") -> "Double":
        product, error = _two_product(self.high, other.high)
        error += self.high * other.low + self.low * other.high
        total = product + error
        return Double(total, error - (total - product))

    def __truediv__(self, other: "Double") -> "Double":
        first = Double(self.high / other.high)
        return first + Double((self - first * other).high / other.high)

    def masked(self, keep: Any) -> "Double":
        return Double(np.where(keep, self.high, 0.0), np.where(keep, self.low, 0.0))

    def sum(self) -> "Double":
        """The sum over the last axis."""
        total = self[..., 0]
        for index in range(1, self.high.shape[-1]):
            total = total + self[..., index]
        return total
