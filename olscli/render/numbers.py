"""Numbers in tables. Each keeps its own significant digits, so small values lose nothing."""

import math
import re
from collections.abc import Sequence
from typing import Any, Self

from olscli.phrases import figure, p_value

_WHOLE_PART = re.compile(r"[(<\[{]*[-+]?[\d,]*\d(?![\d,]*[A-Za-df-z])|\(?n/a")  # not 2SLS
_DIGITS = re.compile(r"<?-?\d[\d.]*(e[-+]\d+)?")
_LARGE = 1e15  # From here on, a float has no decimals to show.
_ZEROS = str.maketrans("123456789", "0" * 9)


class Number(str):
    """A number as it is shown, with its value at full precision. Any other cell is text."""

    __slots__ = ("value",)
    value: float

    def __new__(cls, text: str, value: float) -> Self:
        number = super().__new__(cls, text)
        number.value = value
        return number

    def between(self, before: str, after: str) -> "Number":
        """The same number with brackets or stars."""
        return type(self)(f"{before}{self}{after}", self.value)


class Probability(Number):
    __slots__ = ()


class Interval(str):
    """Two numbers that share a cell."""

    ends: tuple[Number, Number]

    def __new__(cls, low: Number, high: Number) -> Self:
        interval = super().__new__(cls, f"[{low},\u00a0{high}]")
        interval.ends = low, high
        return interval


class Intervals(str):
    """A set of any number of intervals, in one cell."""

    pieces: Sequence[Interval]

    def __new__(cls, pieces: Sequence[Interval]) -> Self:
        intervals = super().__new__(cls, " and ".join(pieces) or "empty")
        intervals.pieces = pieces
        return intervals


def shapes(texts: Sequence[str]) -> list[str]:
    """Texts with every digit as 0. A long column has few shapes, and each is laid out once."""
    return "\n".join(texts).translate(_ZEROS).split("\n") if texts else []


def point(text: str) -> int:
    """Where a number's whole part ends, or 0 for a word or an interval."""
    whole = "\u00a0" not in text and _WHOLE_PART.match(text)
    return whole.end() if whole else 0


def significant(value: float, digits: int) -> Number:
    size = abs(value)
    if not 0 < size < math.inf:
        return trimmed(value)
    if not 1e-5 <= size < _LARGE:
        return Number(f"{value:.{digits - 1}e}", value)
    text = f"{value:#.{digits}g}"
    if "e" in text:
        text = f"{value:.{0 if size > 1 else digits + 4}f}"
    return Number(text.removesuffix("."), value)


def bounds(low: float, high: float, digits: int) -> tuple[Number, Number]:
    """An interval's ends. An open one is infinite, or NaN once it has been through JSON."""
    return (
        significant(low, digits) if math.isfinite(low) else Number("-∞", -math.inf),
        significant(high, digits) if math.isfinite(high) else Number("∞", math.inf),
    )


def intervals(ends: Sequence[tuple[float, float]], digits: int) -> str:
    pieces = [Interval(*bounds(*pair, digits)) for pair in ends]
    return pieces[0] if len(pieces) == 1 else Intervals(pieces)


def significants(values: Sequence[float], digits: int) -> list[Number]:
    """`significant` for a long column, with the usual sizes spelt all at once."""
    texts = (f"%#.{digits}g " * len(values) % tuple(values)).split()
    numbers = [str.__new__(Number, text) for text in texts]
    high = 10.0 ** (digits - 1) - 0.5
    for at, value in enumerate(values):
        if 1e-4 <= abs(value) < high:
            numbers[at].value = value
        else:
            numbers[at] = significant(value, digits)
    return numbers


def fixed(value: float, places: int = 2, below: float = 1e7) -> Number:
    return Number(f"{value:z.{places}f}", value) if abs(value) < below else trimmed(value, 3)


def share(value: float, digits: int) -> Number:
    """R² and the like, with enough places to tell it from 1."""
    near = 1e-12 < 1 - value < 10**-digits
    return significant(value, math.ceil(-math.log10(1 - value)) + 1 if near else digits)


def shares(values: Sequence[float], digits: int) -> list[Number]:
    near = 1 - 10**-digits
    pairs = zip(significants(values, digits), values, strict=True)
    return [share(value, digits) if value >= near else number for number, value in pairs]


def to_places(cell: str, places: int) -> Any:
    """The same cell with fixed decimals. Counts and percentages stay, and no p is shown as 0."""
    if isinstance(cell, Intervals):
        return Intervals([to_places(piece, places) for piece in cell.pieces])
    if isinstance(cell, Interval):
        return Interval(*(to_places(end, places) for end in cell.ends))
    if not isinstance(cell, Number) or isinstance(cell.value, int) or "%" in cell:
        return cell
    text: str = fixed(cell.value, places, _LARGE)
    if isinstance(cell, Probability):
        least = 10.0 ** -(places := max(places, 2))
        text = f"<{fixed(least, places)}" if cell.value < least else fixed(cell.value, places)
    return type(cell)(_DIGITS.sub(text, cell, count=1), cell.value)


def trimmed(value: float, digits: int = 4) -> Number:
    """Significant digits, without zeros at the end."""
    return Number(figure(value, digits), value)


def count(value: int) -> Number:
    return Number(f"{value:,}", value)


def probability(p: float) -> Number:
    return Probability(p_value(p), p)


def percentage(value: float) -> Number:
    return Number(f"{value:.1%}" if math.isfinite(value) else "n/a", value)
