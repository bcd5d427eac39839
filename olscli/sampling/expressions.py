"""Expression trees to polars expressions. Nothing that a user types is evaluated as code."""

import operator
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import reduce

import numpy as np
import polars as pl

from olscli.errors import DataError, UsageError
from olscli.formula.syntax import COMPARISONS, Node
from olscli.formula.terms import LOG_UNITS
from olscli.phrases import quoted
from olscli.reading.values import dates
from olscli.reading.values.kinds import Field, Kind

_OPERATORS: dict[str, Callable[..., pl.Expr]] = {
    "+": lambda *parts: reduce(operator.add, parts),
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
    "I": lambda value: value,
    "log": pl.Expr.log,
    "log2": lambda value: value.log(2),
    "log10": pl.Expr.log10,
    "exp": pl.Expr.exp,
    "sqrt": pl.Expr.sqrt,
    "abs": pl.Expr.abs,
}
_COMPARE = dict(
    zip(
        COMPARISONS,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
        strict=True,
    )
)
_LOGIC = ("and", "or", "not", "in", *COMPARISONS)


def is_truth(node: Node) -> bool:
    """true and false are constants unless they are in backticks."""
    return node.op == "column" and node.text.lower() in ("true", "false")


class Compiler:
    """Compiles expressions, and remembers the fields that they read."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.kinds = kinds
        self.fields: dict[str, Field] = {}

    def _read(self, name: str, label: bool = False) -> pl.Expr:
        field = Field(name, self.kinds[name], label)
        self.fields[field.id] = field
        return pl.col(field.id)

    def number(self, node: Node) -> pl.Expr:
        if node.op == "number" or is_truth(node):
            return pl.lit(
                float(node.value if node.op == "number" else node.value.lower() == "true")
            )
        if self.kind(node) == Kind.TEXT:
            raise DataError(
                f"{quoted(node.value)} holds text where a number is needed. A text column can be "
                "an "
                """x or a group, or be compared, as in I(region == "west")."""
            )
        if node.op == "column":
            return self._read(node.value)
        if node.op in _LOGIC:
            return self.condition(node).cast(pl.Float64)
        if node.op not in _OPERATORS:
            raise UsageError(f"{quoted(node.text)} is not a number, so it cannot stand here.")
        return _OPERATORS[node.op](*map(self.number, node.args))

    def label(self, node: Node) -> pl.Expr:
        if node.op == "column":
            return self._read(node.value, label=True)
        value = self.condition(node) if node.op in _LOGIC else self.number(node).fill_nan(None)
        return value.cast(pl.String)

    def condition(self, node: Node) -> pl.Expr:
        if node.op in ("and", "or"):
            join = operator.and_ if node.op == "and" else operator.or_
            return reduce(join, map(self.condition, node.args))
        if node.op == "not":
            return ~self.condition(node.args[0])
        if node.op == "in":
            subject, *choices = node.args
            return pl.any_horizontal(self._compare("==", subject, choice) for choice in choices)
        if node.op in COMPARISONS:
            return self._compare(node.op, *node.args)
        if node.op == "column" and self.kind(node) != Kind.TEXT:
            return self.number(node) != 0
        raise UsageError(f"{quoted(node.text)} is not a condition. Write one like 'year >= 1990'.")

    def hazards(self, node: Node) -> Iterator[tuple[pl.Expr, str, str]]:
        """Ways for a value not to be finite: the rows, what is wrong, and the rows to keep."""
        for part in node.walk():
            last = part.args[-1] if part.args else part
            if part.op in LOG_UNITS:
                problem = f"Cannot take {part.name}: {last.name} is zero or negative"
                yield self.number(last) <= 0, problem, f"{last.text} > 0"
            elif part.op == "sqrt":
                problem = f"Cannot take {part.name}: {last.name} is negative"
                yield self.number(last) < 0, problem, f"{last.text} >= 0"
            elif part.op == "/":
                problem = f"Cannot compute {part.name}: {last.name} is zero"
                yield self.number(last) == 0, problem, f"{last.text} != 0"

    def kind(self, node: Node) -> Kind:
        if node.op == "column" and not is_truth(node):
            return self.kinds[node.value]
        if node.op in ("lag", "lead", "I"):
            return self.kind(node.args[0])
        if node.op in ("if", "min", "max"):
            kinds = {self.kind(arg) for arg in node.args[node.op == "if" :]}
            return next((kind for kind in (Kind.DATE, Kind.TEXT) if kind in kinds), Kind.NUMBER)
        return Kind.TEXT if node.op in ("text", "lower") else Kind.NUMBER

    def _compare(self, op: str, left: Node, right: Node) -> pl.Expr:
        if not (left.columns or right.columns):
            raise UsageError(
                f"Neither {left.text} nor {right.text} is a column. Put backticks, not quotes, "
                "around a name with spaces or one that is a number, as in `2015` > 0."
            )
        return _COMPARE[op](self._operand(left, right), self._operand(right, left))

    def _operand(self, node: Node, other: Node) -> pl.Expr:
        """One side of a comparison, in the type that the other side calls for."""
        kind, against = self.kind(node), self.kind(other)
        if node.op == "text" or (node.op == "number" and against in (Kind.TEXT, Kind.DATE)):
            return pl.lit(_literal(node, against, other))
        if kind == Kind.TEXT:
            if against != Kind.TEXT and other.op != "number":
                raise UsageError(f"Cannot compare the text in {node.name} with {other.name}.")
            return self._read(node.value)
        ids = [side for side in (node, other) if side.op == "number" and side.value.isdigit()]
        if (
            {node.op, other.op} == {"column", "number"}
            and ids
            and len(ids[0].value) in range(16, 21)
        ):
            # float64 cannot tell such identifiers apart.
            exact = self.label(node) if node.op == "column" else pl.lit(node.value)
            return exact.cast(pl.Int128, strict=False)
        value = self.number(node)
        if node.op == "column" and other.op == "number" and (typed := float(other.value)) % 1 > 0:
            # A Float32 column holds 0.1 as 0.10000000149, and the user means that one.
            return value.replace(float(np.float32(typed)), typed)
        return value.fill_nan(None) if node.args else value  # polars ranks NaN above all numbers.


def _literal(node: Node, kind: Kind, other: Node) -> object:
    text = node.value.strip()
    if kind == Kind.TEXT:
        return unicodedata.normalize("NFC", text)
    if kind == Kind.DATE:
        day = dates.parse(pl.Series([text]), "month", None)[0]
        if day is None or dates.evidence(pl.Series([text])) != (None, None):
            raise UsageError(f"""Compare {other.name} with a date in quotes, like "2024-03-31".""")
        return day
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        raise UsageError(f"Cannot compare the numbers in {other.name} with {node.text}.") from None
