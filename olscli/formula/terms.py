"""A model's text to its outcome, terms and fixed effects, by R's formula rules."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, Protocol

from olscli import limits
from olscli.errors import UsageError
from olscli.formula.syntax import Node, call, column, parse
from olscli.phrases import quoted
from olscli.spec import Spec

Term = tuple[Node, ...]  # the factors of a product; () is the intercept
IsColumn = Callable[[str], bool]

# One unit of each logarithm, in natural logs.
LOG_UNITS = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}
_PARTS = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|\([^()]*\)|([~|])""")


class Formula(NamedTuple):
    y: Node
    terms: list[Term]
    intercept: bool
    absorb: list[str]


def split_formula(formula: str) -> tuple[str, str, str]:
    """The three parts of 'y ~ terms | effects'."""
    marks = [match for match in _PARTS.finditer(formula) if match[1]]
    edges = [-1, *(mark.start() for mark in marks), len(formula)]
    parts = [formula[a + 1 : b].strip() for a, b in pairwise(edges)]
    if "".join(mark[1] for mark in marks) not in ("~", "~|") or not all(parts):
        raise UsageError(
            f"Cannot read the formula {quoted(formula)}. Write 'y ~ a + b' or 'y ~ a + b | firm'."
        )
    return parts[0], parts[1], "".join(parts[2:])


def mentioned(spec: Spec) -> list[list[list[str]]]:
    """For each text in the model, the sets of column names that would explain it."""
    texts = [*split_formula(spec.formula)] if spec.formula else [spec.y, *spec.x]
    texts += [spec.where, spec.weights, spec.inference.time, spec.treatment]
    readings = []
    for text in filter(None, (*texts, *spec.absorb, *spec.by, *spec.inference.clusters)):
        readings.append([[text]])
        with suppress(UsageError):  # It may still be a column's name.
            readings[-1] += filter(None, [parse(text).columns])
    return readings


def expression(text: str, is_column: IsColumn) -> Node:
    """A text that is a column's name is that column, alone or inside one function."""
    if is_column(text):
        return column(text.strip())
    wrapped = re.fullmatch(r"\s*(log|sqrt|C)\((.+)\)\s*", text)
    if wrapped and is_column(wrapped[2]):
        return call(wrapped[1], column(wrapped[2].strip()))
    # Two words, or one number, can only be a misspelt name: report it as one.
    if re.fullmatch(r"[0-9]+|[\w .]+(?: \([^()]*\))?", text.strip()) and not re.search(
        r"\b(and|or|not|in)\b", text
    ):
        return column(text.strip())
    return parse(text)


def formula_of(spec: Spec, is_column: IsColumn) -> Formula:
    absorb = list(spec.absorb)
    if spec.formula:
        outcome, right, effects = split_formula(spec.formula)
        sides = [parse(right) if right in ("0", "1") else expression(right, is_column)]
        absorb += _effects(expression(effects, is_column)) if effects else []
    else:
        outcome, sides = str(spec.y), [expression(x, is_column) for x in spec.x]
    y = expression(outcome, is_column)
    if not y.columns:
        raise _not_a_term(y)
    if spec.log_y and y.op in LOG_UNITS:
        raise UsageError(f"{y.name} is already a logarithm. Leave out --log-y.")
    terms = _distinct([(), *(term for side in sides for term in _signed(side)[0])])
    for side in sides:
        terms = _without(terms, _signed(side)[1], side, bool(spec.formula))
    if spec.intercept and () not in terms:
        raise UsageError("--model full has an intercept, but the formula leaves it out.")
    intercept = spec.intercept is not False and () in terms
    terms = sorted((term for term in terms if term), key=len)
    if absorb and not intercept:
        raise UsageError("Fixed effects include the intercept, so it cannot be left out.")
    if not terms and (absorb or not intercept):
        raise UsageError("This model needs at least one x. Add --x, or a term to the formula.")
    if spec.treatment:
        terms.insert(0, (call("C", expression(spec.treatment, is_column)),))
    y = call("log", y) if spec.log_y else y
    if any(term_key(term) == term_key((y,)) for term in terms):
        raise UsageError(f"{quoted(y.name)} is both y and an x. Choose another x.")
    return Formula(y, terms, intercept, list(dict.fromkeys(absorb)))


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def term_name(term: Iterable[_Named]) -> str:
    return ":".join(factor.name for factor in term)


def term_key(term: Term) -> frozenset[object]:
    return frozenset(factor.key for factor in term)


def _effects(node: Node) -> list[str]:
    parts = node.args if node.op == "+" else (node,)
    if any(part.op != "column" for part in parts):
        raise UsageError(f"Fixed effects are column names joined by +, not {quoted(node.text)}.")
    return [part.value for part in parts]


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[object, Term] = {}
    for term in terms:
        found.setdefault(term_key(term), term)
        if len(found) > limits.TERMS:
            raise UsageError(f"A model may have {limits.TERMS:,} terms.")
    return list(found.values())


def _without(terms: list[Term], removed: list[Term], side: Node, formula: bool) -> list[Term]:
    keys = {term_key(term) for term in removed}
    # The flags have no way to remove a term, or to name the intercept: x + 1 is meant as a sum.
    unclear = not formula and (keys or () in _signed(side)[0])
    if unclear or keys - {term_key(term) for term in terms}:
        raise _not_a_term(side)
    return [term for term in terms if term_key(term) not in keys]


def _not_a_term(node: Node) -> UsageError:
    advice = f"For arithmetic, write I({node.text})."
    if not node.columns:
        advice = "Put backticks around a name that is a number, as in `2015`."
    return UsageError(f"{quoted(node.text)} is not a column or a term. {advice}")


def _signed(node: Node) -> tuple[list[Term], list[Term]]:
    """The terms that a sum adds, and those that it removes."""
    if node.op == "number" and node.value in ("0", "1"):
        return ([()], []) if node.value == "1" else ([], [()])
    if node.op == "neg":
        added, removed = _signed(node.args[0])
        return removed, added
    if node.op not in ("+", "-"):
        return _expand(node), []
    if any(arg.op == "number" and arg.value not in ("0", "1") for arg in node.args):
        raise _not_a_term(node)
    parts = [_signed(arg) for arg in node.args]
    if node.op == "-":
        parts[1] = parts[1][::-1]
    return [t for part in parts for t in part[0]], [t for part in parts for t in part[1]]


def _expand(node: Node) -> list[Term]:
    if not node.columns or node.op in ("-", "neg"):
        raise _not_a_term(node)
    if node.op == "+":
        if not all(arg.columns for arg in node.args):
            raise _not_a_term(node)
        return _distinct(term for arg in node.args for term in _expand(arg))
    if node.op == ":" or (node.op == "*" and all(arg.columns for arg in node.args)):
        left, right = map(_expand, node.args)
        products = _distinct(
            tuple({factor.key: factor for factor in a + b}.values()) for a in left for b in right
        )
        return _distinct([*left, *right, *products]) if node.op == "*" else products
    if node.op == "^" and node.args[0].op == "+" and all(a.columns for a in node.args[0].args):
        raise _not_a_term(node)  # R would cross the terms; algebra would square the sum.
    return [(node,)]
