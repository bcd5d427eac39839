"""Numbers in tables. Each keeps its own significant digits, so small values lose nothing."""

import math

from olscli.phrases import figure


def significant(value: float, digits: int) -> str:
    size = abs(value)
    if not 0 < size < math.inf:
        return figure(value)
    if not 1e-5 <= size < 1e15:
        return f"{value:.{digits - 1}e}"
    text = f"{value:#.{digits}g}"
    if "e" not in text:
        return text.removesuffix(".")
    return f"{value:.{0 if size > 1 else digits + 4}f}"


def fixed(value: float, places: int = 2) -> str:
    if math.isfinite(value) and abs(value) < 1e7:
        return f"{value:.{places}f}".replace(f"-0.{'0' * places}", f"0.{'0' * places}")
    return figure(value, 3)


def share(value: float, digits: int) -> str:
    """R² and the like, with enough places to tell it from 1."""
    near = 1e-12 < 1 - value < 10**-digits
    return significant(value, math.ceil(-math.log10(1 - value)) + 1 if near else digits)
