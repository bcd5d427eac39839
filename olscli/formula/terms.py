"""A model's text to its outcome, terms and fixed effects."""

import math
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, Protocol

from olscli.errors import UsageError
from olscli.formula.algebra import Term, distinct, not_a_term, operands, signed, term_key
from olscli.formula.syntax import FUNCTIONS, SHIFTS, Node, call, column, parse, shift
from olscli.phrases import quoted
from olscli.spec import Spec

# One unit of each logarithm, in natural logs.
LOG_UNITS = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}
_MARKS = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[()~|,]""")


class Columns(NamedTuple):
    """The data's columns, as far as a formula needs them."""

    names: list[str]
    has: Callable[[str], bool]
    identify: Callable[[str], str]  # gives one spelling for each column, or refuses the name

    def read(self, text: str) -> Node:
        """A text that is a column's name is that column, alone or inside one function."""
        text = text.strip()
        wrapped = re.fullmatch(r"(\w+)\((.+)\)", text)
        # Two words, or one number, can only be a misspelt name: report it as one.
        misspelt = re.fullmatch(r"[0-9]+|[\w .]+(?: \([^()]*\))?", text)
        if self.has(text) or (misspelt and not re.search(r"\b(and|or|not|in)\b", text)):
            node = column(text)
        elif wrapped and FUNCTIONS.get(wrapped[1], (0,))[0] == 1 and self.has(wrapped[2]):
            function, inner = wrapped[1], column(wrapped[2].strip())
            node = shift(function, inner, 1) if function in SHIFTS else call(function, inner)
        else:
            node = parse(text)
        return node.renamed(self.identify)

    def each(self, texts: Iterable[str]) -> list[Node]:
        """The values of an option that may be repeated, or given a list with commas."""
        parts = ([text] if self.has(text) else split(text, ",")[0] for text in texts)
        return [self.read(part) for some in parts for part in some]

    def keys(self, texts: Iterable[str]) -> list[Node]:
        """Clusters or effects: columns, and a^b or a:b for their combinations."""
        nodes = [part for node in self.each(texts) for part in operands(node, "+")]
        return [_key(node) for node in nodes]

    def time(self, text: str) -> Node:
        first, *rest = [part for node in self.each([text]) for part in operands(node, "^", ":")]
        if rest and all(part.varies for part in rest):
            raise UsageError(
                "--time is one number or date. For months, write --time 'year*100 + month', and "
                "for quarters --time 'year*10 + quarter'"
            )
        return self.read(text) if rest else first

    def key(self, text: str) -> Node:
        """For --unit, which is one label for each row."""
        first, *rest = nodes = self.keys([text])
        if rest:
            joined = shlex.quote("^".join(node.text for node in nodes))
            raise UsageError(f"If several columns make a unit, write --unit {joined}")
        return first


class Formula(NamedTuple):
    y: Node
    terms: list[Term]  # the exogenous ones
    intercept: bool
    absorb: list[Node]
    endogenous: list[Term]
    instruments: list[Term]


def split(text: str, marks: str) -> tuple[list[str], str]:
    """The parts between some marks that stand outside brackets and quotes, and those marks."""
    depth, found = 0, []
    for match in _MARKS.finditer(text):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth <= 0 and match[0] in marks:
            found.append(match.start())
    parts = [text[a + 1 : b].strip() for a, b in pairwise([-1, *found, len(text)])]
    return parts, "".join(text[at] for at in found)


def split_formula(formula: str) -> tuple[str, str, str, str, str]:
    """The parts of 'y ~ terms | effects | endogenous ~ instruments'; empty if left out."""
    parts, marks = split(formula, "~|")
    if marks not in ("~", "~|", "~|~", "~||~") or not all(parts):
        raise UsageError(
            f"Cannot read the formula {quoted(formula)}. Write 'y ~ a + b', with effects as "
            "'y ~ a | firm', and with instruments as 'y ~ a | d ~ z' or 'y ~ a | firm | d ~ z'."
        )
    y, terms, *rest = parts
    effects = rest.pop(0) if len(rest) % 2 else ""
    endogenous, instruments = rest or ["", ""]
    return y, terms, "" if effects == "0" else effects, endogenous, instruments


def mentioned(spec: Spec) -> list[list[list[str]]]:
    """For each text in the model, the sets of column names that would explain it."""
    texts = [*split_formula(spec.formula)] if spec.formula else [spec.y, *spec.x]
    texts += [spec.where, spec.weights, spec.frequency, spec.unit, spec.time, spec.treatment]
    texts += [*spec.endogenous, *spec.instruments, *spec.absorb, *spec.by, *spec.clusters]
    readings = []
    for text in filter(None, (*texts, *spec.keys, spec.adoption and spec.adoption.column)):
        ways = [[text]]
        with suppress(UsageError):  # It may still be a column's name.
            nodes = [parse(part) for part in split(text, ",")[0]]
            names = [name for node in nodes for name in node.columns if name != "."]
            ways = [*ways, names] if names else ways * text.isdigit()
        readings += [ways] * bool(ways)
    return readings


def formula_of(spec: Spec, columns: Columns) -> Formula:
    y, sides, absorb, endogenous, instruments = _sides(spec, columns)
    if not y.varies:
        raise not_a_term(y)
    if spec.log_y and y.op in LOG_UNITS:
        raise UsageError(f"{y.name} is already a logarithm. Leave out --log-y.")
    if spec.adoption and spec.unit and spec.time:
        absorb = [columns.key(spec.unit), columns.time(spec.time), *absorb]
    terms = _terms(sides, columns, bool(spec.formula))
    if spec.intercept and () not in terms:
        raise UsageError("--model full has an intercept, but the formula leaves it out.")
    intercept = spec.intercept is not False and () in terms
    terms, inside, outside = (
        sorted(filter(None, some), key=len)
        for some in (terms, _terms(endogenous, columns), _terms(instruments, columns))
    )
    if absorb and not intercept:
        raise UsageError("Fixed effects include the intercept, so it cannot be left out.")
    if not (terms or inside or spec.adoption) and (absorb or not intercept):
        raise UsageError("This model needs at least one x. Add --x, or a term to the formula.")
    if spec.treatment:
        terms.insert(0, (call("C", columns.read(spec.treatment)),))
    y = call("log", y) if spec.log_y else y
    # Every x is its own instrument already, as the d of z*d may be.
    exogenous = set(map(term_key, terms))
    outside = [term for term in outside if term_key(term) not in exogenous]
    _check_roles({"y": [(y,)], "an x": terms, "endogenous": inside, "an instrument": outside})
    return Formula(y, terms, intercept, once_each(absorb), inside, outside)


def _sides(
    spec: Spec, columns: Columns
) -> tuple[Node, list[Node], list[Node], list[Node], list[Node]]:
    y, x, effects, endogenous, instruments = spec.y, spec.x, "", "", ""
    if spec.formula:
        y, right, effects, endogenous, instruments = parts = split_formula(spec.formula)
        for at, part in enumerate(parts):  # In 2 ~ 1, the 1 would be the intercept.
            if part.isdigit() and (at != 1 or part not in ("0", "1")):
                raise not_a_term(parse(part))
    elif y is None:
        y, x = _two_columns(columns.names)
    outcome, absorb = columns.read(y), columns.keys([*spec.absorb, *filter(None, [effects])])
    inside = columns.each([*spec.endogenous, *filter(None, [endogenous])])
    outside = columns.each([*spec.instruments, *filter(None, [instruments])])
    if bool(inside) != bool(outside):
        raise UsageError("--endog and --instrument go together: give at least one of each.")
    if not spec.formula:
        return outcome, columns.each(x), absorb, inside, outside
    # In a formula, a point stands for every column that has no other part in the model.
    others = [spec.weights, spec.frequency, spec.unit, spec.time, *spec.by, *spec.clusters]
    taken = [outcome, *absorb, *inside, *outside, *columns.each(filter(None, others))]
    dotted = columns._replace(identify=lambda name: name if name == "." else columns.identify(name))
    side = parse(right) if right in ("0", "1") else dotted.read(right)
    if "." in side.columns:
        used = {name for node in taken for name in node.columns}
        rest = [column(name).renamed(columns.identify) for name in columns.names]
        side = _with_rest(side, Node("+", tuple(n for n in rest if n.value not in used), text="."))
    return outcome, [side], absorb, inside, outside


def _two_columns(names: list[str]) -> tuple[str, tuple[str]]:
    if len(names) != 2:
        raise UsageError(
            "Name the outcome with --y and each regressor with --x, or give a formula such as "
            "'y ~ x'. Only a table of two columns needs neither."
        )
    first, second = names
    return (
        (first, (second,)) if first.lower() == "y" or second.lower() == "x" else (second, (first,))
    )


def _with_rest(node: Node, rest: Node) -> Node:
    if node.op == "column" and node.value == ".":
        return rest
    if node.op not in ("+", "-", "*", ":") and "." in node.columns:
        raise UsageError(f"A point stands for the other columns, and not in {quoted(node.text)}.")
    return node._replace(args=tuple(_with_rest(arg, rest) for arg in node.args))


def _check_roles(roles: dict[str, list[Term]]) -> None:
    seen: dict[object, str] = {}
    for role, terms in roles.items():
        for term in terms:
            if (other := seen.setdefault(term_key(term), role)) != role:
                raise UsageError(
                    f"{quoted(term_name(term))} is both {other} and {role}. Choose one."
                )


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def term_name(term: Iterable[_Named]) -> str:
    return ":".join(factor.name for factor in term)


def _key(node: Node) -> Node:
    parts = operands(node, "^", ":")
    # Whoever types a*b, a/b or a - b here hardly means the levels of that arithmetic.
    mixed = (p.op == "*" or (p.op in ("/", "-") and all(a.varies for a in p.args)) for p in parts)
    if any(mixed) or not all(part.varies for part in parts):
        raise UsageError(
            f"Effects and clusters are columns, or a^b for each pair of their levels, not "
            f"{quoted(node.text)}. For arithmetic, write I({node.text})."
        )
    parts = [*{p.key: p for p in (p.args[0] if p.op == "C" else p for p in parts)}.values()]
    return Node(":", tuple(parts), text=node.text) if len(parts) > 1 else parts[0]


def once_each(nodes: list[Node]) -> list[Node]:
    return [node for (node,) in distinct((node,) for node in nodes)]


def _terms(sides: list[Node], columns: Columns, formula: bool = False) -> list[Term]:
    """What some sums add, the intercept first, less what they remove."""
    changes = [signed(side) for side in sides]
    terms = distinct([(), *(term for added, _ in changes for term in added)])
    for side, (added, removed) in zip(sides, changes, strict=True):
        keys = set(map(term_key, removed))
        # The flags have no way to remove a term, or to name the intercept: x + 1 is meant as a sum.
        if (not formula and (keys or () in added)) or keys - set(map(term_key, terms)):
            raise UsageError(f"{not_a_term(side)}{_as_range(side, columns)}")
        terms = [term for term in terms if term_key(term) not in keys]
    return terms


def _as_range(side: Node, columns: Columns) -> str:
    """Stata reads a-d as the columns from a to d."""
    for node in side.walk():
        if node.op != "-":
            continue
        ends = [operands(node.args[0], "+")[-1], node.args[1]]
        if all(end.op == "column" for end in ends):
            names = list(map(columns.identify, columns.names))
            first, last = (names.index(end.value) for end in ends)
            span = " + ".join(column(name).text for name in names[first : last + 1])
            return f" For those columns and the ones between, write {span}" * (first < last)
    return ""
