"""Exact derivatives of expressions."""

import math
from collections.abc import Callable

from olscli.formula.syntax import Node, number
from olscli.formula.terms import LOG_UNITS
from olscli.formula.variables import CELLS, STEPS

ZERO, ONE = number(0), number(1)


def constant(value: float) -> Node:
    return Node("number", value=repr(value), text=f"{value:g}")


def apply(op: str, *args: Node) -> Node:
    return Node(op, args)


def product(*factors: Node) -> Node:
    first, *rest = [factor for factor in factors if factor != ONE] or [ONE]
    if ZERO in factors:
        return ZERO
    return apply("*", first, product(*rest)) if rest else first


def total(*terms: Node) -> Node:
    first, *rest = [term for term in terms if term != ZERO] or [ZERO]
    return apply("+", first, *rest) if rest else first


def _over(u: Node) -> Node:
    return apply("/", ONE, u)


def _log_slope(u: Node) -> Node:
    """1/u, but undefined where the logarithm is."""
    return apply("if", apply(">", u, ZERO), _over(u), constant(math.nan))


def _share(op: str, u: Node, v: Node) -> Node:
    """1 where u < v, or u > v, and a half at a tie: a kink takes the mean of its two slopes."""
    return product(constant(0.5), total(apply(op, u, v), apply(f"{op}=", u, v)))


# The slope of each function of one argument, at u.
_SLOPES: dict[str, Callable[[Node], Node]] = {
    "I": lambda u: ONE,
    "neg": lambda u: constant(-1),
    "exp": lambda u: apply("exp", u),
    "log1p": lambda u: _log_slope(total(ONE, u)),
    "sqrt": lambda u: product(constant(0.5), _over(apply("sqrt", u))),
    "asinh": lambda u: _over(apply("sqrt", total(ONE, product(u, u)))),
    "abs": lambda u: apply("-", apply(">", u, ZERO), apply("<", u, ZERO)),
}


def derivative(node: Node, variable: Node) -> Node:
    """Other cells, and all steps, are held fixed. It is `ZERO` itself if the variable is absent."""
    if node.key == variable.key:
        return ONE
    if node.op in (*CELLS, *STEPS):
        return ZERO
    slopes = [derivative(arg, variable) for arg in node.args]
    if node.op == "if":
        return ZERO if slopes[1:] == [ZERO, ZERO] else apply("if", node.args[0], *slopes[1:])
    return total(*(product(_partial(node, at), d) for at, d in enumerate(slopes) if d != ZERO))


def _partial(node: Node, at: int) -> Node:
    """The slope of an operator or function in one of its arguments."""
    op, u, others = node.op, node.args[at], node.args[:at] + node.args[at + 1 :]
    if op in _SLOPES:
        return _SLOPES[op](u)
    if op in LOG_UNITS:
        return product(constant(1 / LOG_UNITS[op]), _log_slope(u))
    if op in ("+", "-"):
        return constant(-1) if op == "-" and at else ONE
    if op in ("min", "max"):
        return _share("<" if op == "min" else ">", u, apply(op, *others))
    (v,) = others
    if op == "*":
        return v
    if op == "/":
        return product(constant(-1), apply("/", node, u)) if at else _over(v)
    if at:
        return product(node, apply("log", v))
    less = constant(float(v.value) - 1) if v.op == "number" else apply("-", v, ONE)
    return product(v, u if less.key == ONE.key else apply("^", u, less))
