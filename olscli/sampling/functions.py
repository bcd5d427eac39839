"""The arithmetic of expressions, and the arguments for which it has no answer."""

import operator
from collections.abc import Callable
from functools import partial, reduce

import polars as pl

from olscli.formula.terms import LOG_UNITS


def joined(join: Callable[[pl.Expr, pl.Expr], pl.Expr], *parts: pl.Expr) -> pl.Expr:
    """In a balanced tree, since polars' work and memory grow with the square of the depth."""
    if len(parts) <= 8:
        return reduce(join, parts)
    half = len(parts) // 2
    return join(joined(join, *parts[:half]), joined(join, *parts[half:]))


def _extreme(pick: Callable[..., pl.Expr], *parts: pl.Expr) -> pl.Expr:
    """Missing or undefined if any part is, as arithmetic would be."""
    missing = pl.any_horizontal(part.is_null() for part in parts)
    undefined = pl.any_horizontal(part.is_nan() for part in parts)
    return pl.when(missing).then(None).when(undefined).then(float("nan")).otherwise(pick(parts))


def rounded(value: pl.Expr, digits: int) -> pl.Expr:
    """Halves go to the even neighbour, as in R and Python."""
    return value.round(digits) if digits >= 0 else (value / 10.0**-digits).round() * 10.0**-digits


def choice(condition: pl.Expr, then: pl.Expr, otherwise: pl.Expr) -> pl.Expr:
    """Missing where the condition is."""
    return pl.when(condition).then(then).when(~condition).then(otherwise)


ARITHMETIC: dict[str, Callable[..., pl.Expr]] = {
    "+": partial(joined, operator.add),
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "^": operator.pow,
    "neg": operator.neg,
    "I": lambda value: value,
    "log": pl.Expr.log,
    "log2": lambda value: value.log(2),
    "log10": pl.Expr.log10,
    "log1p": pl.Expr.log1p,
    "exp": pl.Expr.exp,
    "sqrt": pl.Expr.sqrt,
    "abs": pl.Expr.abs,
    "asinh": pl.Expr.arcsinh,
    "floor": pl.Expr.floor,
    "min": partial(_extreme, pl.min_horizontal),
    "max": partial(_extreme, pl.max_horizontal),
}
DATE_PARTS = ("year", "quarter", "month", "weekday")  # Monday is 1, as in ISO 8601

# What the last argument must satisfy, and what it is otherwise.
DOMAINS = {
    **dict.fromkeys(LOG_UNITS, (">", 0, "zero or negative")),
    "log1p": (">", -1, "-1 or less"),
    "sqrt": (">=", 0, "negative"),
    **dict.fromkeys("/%", ("!=", 0, "zero")),
}
