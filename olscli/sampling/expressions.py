"""Expression trees to polars expressions. Nothing that a user types is evaluated as code."""

import operator
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.errors import DataError, UsageError
from olscli.formula.syntax import COMPARISONS, Node, is_truth, whole_number
from olscli.phrases import quoted
from olscli.reading.values import dates
from olscli.reading.values.kinds import Field, Kind
from olscli.sampling.functions import ARITHMETIC, DATE_PARTS, DOMAINS, choice, joined, rounded
from olscli.sampling.shifts import PLACES, SHIFTED, on_columns
from olscli.sampling.spellings import bare

_TESTS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_COMPARE = dict(zip(COMPARISONS, _TESTS, strict=True))
_LOGIC = ("and", "or", "not", "in", "missing", *COMPARISONS)


class Sought(NamedTuple):
    """The texts that a column is compared with."""

    cells: pl.Expr
    texts: set[str]


class Compiler:
    """Compiles expressions, and remembers what they read."""

    def __init__(self, kinds: Mapping[str, Kind], spellings: str | None = None) -> None:
        self.kinds, self.spellings = kinds, spellings
        self.fields: dict[str, Field] = {}
        self.needed: set[str] = set()  # the columns whose absence from a row can drop it
        self.places: set[str] = set()  # row, line
        self.shifted: dict[str, tuple[str, int]] = {}  # by id: the source's id, and periods back
        self.sought: dict[str, Sought] = {}
        self.compared: set[tuple[str, float]] = set()  # a column, and a number it may equal

    def number(self, node: Node, needed: bool = True) -> pl.Expr:
        return self._number(self._taken(node, needed))

    def label(self, node: Node, needed: bool = True) -> pl.Expr:
        node = self._taken(node, needed)
        if _is_cell(node):
            return self._read(node, label=True)
        if self.kind(node) == Kind.TEXT:
            return self._text(node)
        if node.op in _LOGIC:
            return self._condition(node).cast(pl.String)
        return self._number(node).fill_nan(None)

    def condition(self, node: Node) -> pl.Expr:
        return self._condition(self._taken(node, True))

    def hazards(self, node: Node) -> Iterator[tuple[pl.Expr, str, str]]:
        """Ways for a value not to be finite: the rows, what is wrong, and the rows to keep."""
        for part in on_columns(node).walk():
            if part.op in DOMAINS:
                last, (test, bound, fault) = part.args[-1], DOMAINS[part.op]
                verb = "take" if part.op.isalnum() else "compute"
                problem = f"Cannot {verb} {part.name}: {last.name} is {fault}"
                sound = _COMPARE[test](self._number(last), bound)
                yield ~sound, problem, f"{last.text} {test} {bound}"

    def kind(self, node: Node) -> Kind:
        if node.op == "column" and not is_truth(node):
            return self.kinds[node.value]
        if node.op == "date":  # a column of numbers such as 20240131
            return Kind.DATE
        if node.op in ("lag", "lead", SHIFTED, "I"):
            return self.kind(node.args[0])
        if node.op in ("if", "min", "max"):
            kinds = {self.kind(arg) for arg in node.args[node.op == "if" :]}
            return next((kind for kind in (Kind.DATE, Kind.TEXT) if kind in kinds), Kind.NUMBER)
        return Kind.TEXT if node.op in ("text", "lower") else Kind.NUMBER

    def _taken(self, node: Node, needed: bool) -> Node:
        node = on_columns(node)
        # A column that the expression tests with missing() is provided for.
        guarded = {name for part in node.walk() if part.op == "missing" for name in part.columns}
        self.needed |= set(_own_columns(node)) - guarded if needed else set()
        return node

    def _read(self, node: Node, label: bool = False) -> pl.Expr:
        if node.op == SHIFTED:
            source = self._read(node.args[0], label).meta.output_name()
            self.shifted[id_ := f"lag {node.value} {source}"] = source, int(node.value)
        elif node.op in PLACES:
            self.places.add(id_ := node.op)
        else:
            field = Field(node.columns[0], self.kind(node), label)
            self.fields[id_ := field.id] = field
        return pl.col(id_)

    def _number(self, node: Node) -> pl.Expr:
        if node.op == "number" or is_truth(node):
            return pl.lit(float(node.value.lower() == "true" if is_truth(node) else node.value))
        if (kind := self.kind(node)) == Kind.TEXT:
            raise DataError(
                f"{quoted(node.name)} holds text where a number is needed. A text column can be "
                """an x or a group, or be compared, as in I(region == "west")."""
            )
        if _is_cell(node):
            return self._read(node)
        if node.op in _LOGIC:
            return self._condition(node).cast(pl.Float64)
        if node.op in DATE_PARTS:
            return self._date_part(node)
        if node.op == "round":
            digits = whole_number(node.args[1]) if node.args[1:] else 0
            if digits is None or abs(digits) > 70:
                raise UsageError(f"{quoted(node.text)} needs whole digits, as in round(x, 2).")
            return rounded(self._number(node.args[0]), digits)
        if node.op not in (*ARITHMETIC, "if"):
            raise UsageError(f"{quoted(node.text)} is not a number, so it cannot stand here.")
        args = [
            pl.lit(_literal(arg, kind, node))
            if kind == Kind.DATE and arg.op == "text"
            else self._number(arg)
            for arg in node.args[node.op == "if" :]
        ]
        if node.op == "if":
            return choice(self._condition(node.args[0]), *args)
        return ARITHMETIC[node.op](*args)

    def _date_part(self, node: Node) -> pl.Expr:
        (arg,) = node.args
        if _is_cell(arg) and arg.columns and self.kind(arg) == Kind.NUMBER:  # such as 20240131
            arg = _as_date(arg)
        days = self._number(arg).floor().cast(pl.Int32, strict=False)
        if self.kind(arg) != Kind.DATE:
            raise UsageError(f"{node.op}() needs a date, and {quoted(arg.name)} is not one.")
        return getattr(days.cast(pl.Date).dt, node.op)().cast(pl.Float64)

    def _text(self, node: Node) -> pl.Expr:
        if node.op in ("text", "number"):
            return pl.lit(_literal(node, Kind.TEXT, node))
        if self.kind(node) != Kind.TEXT or node.op in ("min", "max"):
            raise UsageError(f"{quoted(node.text)} is not text, so it cannot stand here.")
        if node.op == "if":
            return choice(self._condition(node.args[0]), *map(self._text, node.args[1:]))
        if _is_cell(node):
            return self._read(node)
        text = self._text(node.args[0])
        return text.str.to_lowercase() if node.op == "lower" else text

    def _condition(self, node: Node) -> pl.Expr:
        if node.op in ("and", "or"):
            join = operator.and_ if node.op == "and" else operator.or_
            return joined(join, *map(self._condition, node.args))
        if node.op == "not":
            return ~self._condition(node.args[0])
        if node.op == "I":
            return self._condition(node.args[0])
        if node.op == "in":
            subject, *choices = node.args
            return joined(operator.or_, *(self._compare("==", subject, c) for c in choices))
        if node.op in COMPARISONS:
            return self._compare(node.op, *node.args)
        if node.op == "missing":
            value = self._text if self.kind(node.args[0]) == Kind.TEXT else self._number
            return value(node.args[0]).is_null()
        if (_is_cell(node) or node.op in ("column", "if")) and self.kind(node) != Kind.TEXT:
            return self._number(node) != 0
        raise UsageError(f"{quoted(node.text)} is not a condition. Write one like 'year >= 1990'.")

    def _compare(self, op: str, left: Node, right: Node) -> pl.Expr:
        if not (left.varies or right.varies):
            raise UsageError(
                f"Neither {left.text} nor {right.text} is a column. Put backticks, not quotes, "
                "around a name with spaces or one that is a number, as in `2015` > 0."
            )
        left, right = self._dated(left, right), self._dated(right, left)
        sides = [self._operand(left, right), self._operand(right, left)]
        (subject, cells), (other, _) = sorted(
            zip((left, right), sides, strict=True), key=lambda side: not side[0].varies
        )
        constant = other.args[0] if other.op == "neg" else other
        if self.kind(subject) == Kind.TEXT and op in ("==", "!="):
            if other.op in ("text", "number"):
                sought = self.sought.setdefault(subject.name, Sought(cells, set()))
                sought.texts.add(str(_literal(other, Kind.TEXT, subject)))
            sides = [bare(side) for side in sides] if self.spellings == "merged" else sides
        found = _COMPARE[op](*sides)
        if constant.op == "number" and _is_cell(subject) and self.kind(subject) == Kind.NUMBER:
            typed = float(constant.value) * (-1 if other.op == "neg" else 1)
            if op in ("==", "!="):
                self.compared.update((name, typed) for name in subject.columns)
            # A Float32 column holds 0.1 as 0.10000000149, and the user means that one.
            if typed % 1 > 0 and (single := float(np.float32(typed))) != typed:
                return (
                    found | (cells == single) if _COMPARE[op](0, 0) else found & (cells != single)
                )
        return found

    def _dated(self, node: Node, other: Node) -> Node:
        """Numbers such as 20240131 are dates when they are compared with one."""
        date = other.op == "text" and re.fullmatch(r"\d{4}-\d\d-\d\d", other.value)
        plain = _is_cell(node) and node.columns and self.kind(node) == Kind.NUMBER
        return _as_date(node) if date and plain else node

    def _operand(self, node: Node, other: Node) -> pl.Expr:
        """One side of a comparison, in the type that the other side calls for."""
        kind, against = self.kind(node), self.kind(other)
        if node.op == "text" or (node.op == "number" and against in (Kind.TEXT, Kind.DATE)):
            return pl.lit(_literal(node, against, other))
        if against == Kind.DATE and not node.varies:  # 01/02/2024 would be a fraction.
            raise _not_a_date(other)
        if kind == Kind.TEXT:
            if against != Kind.TEXT and other.op != "number":
                raise UsageError(f"Cannot compare the text in {node.name} with {other.name}.")
            return self._text(node)
        ids = [side for side in (node, other) if side.op == "number" and side.value.isdigit()]
        if ids and len(ids[0].value) in range(16, 21) and (_is_cell(node) or _is_cell(other)):
            # float64 cannot tell such identifiers apart.
            exact = self._read(node, label=True) if _is_cell(node) else pl.lit(node.value)
            return exact.cast(pl.Int128, strict=False)
        value = self._number(node)
        # polars ranks NaN above all numbers.
        return value if _is_cell(node) or not node.varies else value.fill_nan(None)


def _is_cell(node: Node) -> bool:
    """Whether it is read, not computed."""
    return node.op in ("column", "date", SHIFTED, *PLACES) and not is_truth(node)


def _as_date(cell: Node) -> Node:
    if cell.op == SHIFTED:
        return cell._replace(args=(_as_date(cell.args[0]),))
    return Node("date", (cell,), text=cell.text)


def _own_columns(node: Node) -> Iterator[str]:
    if node.op == "column" and not is_truth(node):
        yield node.value
    for arg in () if node.op == SHIFTED else node.args:
        yield from _own_columns(arg)


def _not_a_date(subject: Node) -> UsageError:
    return UsageError(f"""Compare {subject.name} with a date in quotes, like "2024-03-31".""")


def _literal(node: Node, kind: Kind, other: Node) -> object:
    text = node.value.strip()
    if kind == Kind.TEXT:
        return unicodedata.normalize("NFC", text)
    if kind == Kind.DATE:
        day = dates.parse(pl.Series([text]), "month", None)[0]
        if day is None or dates.evidence(pl.Series([text])) != (None, None):
            raise _not_a_date(other)
        return day
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        raise UsageError(f"Cannot compare the numbers in {other.name} with {node.text}.") from None
