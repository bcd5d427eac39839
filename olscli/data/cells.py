"""What a column holds, and its cells as numbers or labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from olscli.data import dates, numbers
from olscli.data.convention import Convention
from olscli.data.names import folded
from olscli.errors import DataError
from olscli.phrases import quoted
from olscli.results import Note
from olscli.spec import Reading

_MISSING = (
    r"(?i)^(n/?a|n\.a\.|na[nt]|null|none|<na>|\\N|\.{1,3}|\.[a-z]|\?|\*+|#[a-z/0]+[!?]|#n/a|#nv)$"
)
# 12 kg is a number with something in the way, not a category. 1st and 18-24 are categories.
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?[\p{L}°/²³]{1,6}$|^[A-Z]{1,3}\$? ?-?[0-9]+[.,][0-9.,]+$"


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "boolean"
    TEXT = "text"


class Field(NamedTuple):
    """One way of reading a column: as float64 (text as text), or as labels to group by."""

    name: str
    kind: Kind
    label: bool = False

    @property
    def id(self) -> str:
        return f"{'label' if self.label else 'value'} {self.name}"


class Column(NamedTuple):
    name: str
    cells: pl.Series
    place: Callable[[int], str]  # of a cell, by its index


def refuse(name: str, message: str) -> None:
    raise DataError(message)


class Converter:
    """Reads the cells of one file, and holds the choices that apply to all of it."""

    def __init__(self, reading: Reading, separator: str | None) -> None:
        self.reading, self.separator = reading, separator
        implied = {",": ".", ".": ","}.get(reading.thousands or "")
        self.decimal = Convention(reading.decimal or implied)
        self.orders: dict[str, Convention] = defaultdict(Convention)
        self.notes: dict[str, Note] = {}
        self.untidy: set[str] = set()  # columns that polars cannot parse by itself
        self.complain: Callable[[str, str], None] = refuse
        self._currencies: dict[str, set[str]] = defaultdict(set)

    def tokens(self, name: str) -> list[str]:
        """The user's own marks for missing values: TOKEN, or COL=TOKEN for one column."""
        parts = (token.rpartition("=") for token in self.reading.na)
        return [t.strip() for col, _, t in parts if not col or folded(col) == folded(name)]

    def present(self, name: str, cells: pl.Series, text: bool) -> pl.Series:
        """Trimmed cells, with null for missing values."""
        cells = cells.cast(pl.String).str.strip_chars()
        missing = cells == ""
        if tokens := self.tokens(name):
            missing |= cells.is_in(tokens)
        if self.reading.default_na:
            missing |= cells == "NA" if text else cells.str.contains(_MISSING)
        return cells.scatter(missing.arg_true(), None) if missing.any() else cells

    def kind(self, name: str, cells: pl.Series) -> Kind | None:
        """Judged by most of the cells, so that a stray one is an error. None if all are missing."""
        if cells.dtype.is_numeric():
            return Kind.NUMBER
        if cells.dtype.is_temporal():
            return Kind.DATE
        if cells.dtype.is_nested() or cells.dtype == pl.Binary:
            return Kind.TEXT
        cells = cells.cast(pl.String).drop_nulls()
        given = self.reading.date_format
        if not given and len(cells) and not numbers.plain(cells, ".").null_count():
            return Kind.NUMBER
        cells = self.present(name, cells, text=False).drop_nulls()
        if cells.is_empty():
            return None
        if (others := cells.filter(cells.str.strip_chars("-–—") != "")).len():
            cells = others  # A dash says nothing about its column.
        distinct = cells.unique(maintain_order=True)
        if given and dates.parse(distinct, "day", given).null_count() < len(distinct) / 2:
            return Kind.DATE
        if cells.str.to_lowercase().is_in(["true", "false"]).sum() > len(cells) / 2:
            return Kind.BOOLEAN
        digits = distinct.filter(distinct.str.contains(r"\d"))
        if digits.is_empty():
            return Kind.TEXT
        if digits.str.contains(dates.SHAPE).sum() >= len(distinct) / 2:
            return Kind.DATE
        numeric = (
            numbers.parse(digits, ".").is_not_null() | numbers.parse(digits, ",").is_not_null()
        )
        numeric |= digits.str.contains(_WITH_UNIT) & ~digits.str.contains("(st|nd|rd|th|s)$")
        found = digits.filter(numeric)
        mostly = (
            len(found) >= len(distinct) / 2 or cells.is_in(found.implode()).sum() >= len(cells) / 2
        )
        return Kind.NUMBER if mostly else Kind.TEXT

    def look_for_decimal(self, columns: Iterable[Column], guess: bool) -> None:
        """Settle the decimal mark if these cells show it. `guess` picks one if they need it."""
        doubtful = None
        for name, cells, place in columns:
            if self.decimal.settled:
                return None
            if cells.dtype != pl.String:
                continue
            if shown := numbers.obvious_mark(cells[:20].to_list()):
                return self.decimal.settle(shown)
            at = cells.str.contains_any([".", ","]).arg_true()
            marked = cells.gather(at).str.strip_chars()
            shown, either = numbers.evidence(marked) if len(marked) else (None, None)
            if shown:
                return self.decimal.settle(shown)
            if either is not None and (not doubtful or "," in marked[either]):
                doubtful = name, marked[either], place(at[either])
        if guess and doubtful:
            name, cell, where = doubtful
            if "." in cell and self.separator != ";":
                return self.decimal.settle(".")
            mark = "." if "." in cell else ","
            self.decimal.guess(
                "," if self.separator == ";" else ".",
                f"{where}: {quoted(cell)} in column {quoted(name)} could be a decimal or a number "
                f"in thousands, and nothing near it says which. Add --decimal {mark} or "
                f"--thousands {mark}",
            )
        return None

    def convert(self, field: Field, column: Column) -> pl.Series:
        cells = column.cells
        if cells.dtype.is_nested() or cells.dtype == pl.Binary:
            self.complain(field.name, f"Column {quoted(field.name)} holds {cells.dtype} values.")
            return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
        if field.kind == Kind.BOOLEAN:
            truth = self._booleans(column)
            return truth.cast(pl.String if field.label else pl.Float64)
        if field.label or field.kind == Kind.TEXT:
            labels = self._labels(column, field.kind)
            return labels if field.label else labels.cast(pl.String).str.normalize("NFC")
        return self._dates(column) if field.kind == Kind.DATE else self._numbers(column)

    def number_in(self, cell: pl.Series) -> float | None:
        return numbers.parse(cell.str.strip_chars(), self.decimal.value or ".").first()  # type: ignore[return-value]

    def confirm(self) -> None:
        for convention in (self.decimal, *self.orders.values()):
            if convention.doubt:
                self.complain("", convention.doubt)

    def _numbers(self, column: Column) -> pl.Series:
        name, cells, _ = column
        mark, tokens = self.decimal.value or ".", self.tokens(name)
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64)
        else:
            cells = cells.cast(pl.String)
            values = numbers.plain(cells, mark)
            if values.null_count() > cells.null_count():
                self.untidy.add(name)
                at = (values.is_null() & cells.is_not_null()).arg_true()
                rest = self.present(name, cells.gather(at), text=False)
                if rest.null_count() < len(rest):
                    values.scatter(at, self._cleaned(column, rest, at, mark))
        if tokens:
            codes = numbers.plain(pl.Series(tokens), mark).drop_nulls()
            values = values.clone().scatter(values.is_in(codes.implode()).arg_true(), None)
        return values

    def _cleaned(self, column: Column, cells: pl.Series, at: pl.Series, mark: str) -> pl.Series:
        values = numbers.parse(cells, mark)
        name = quoted(column.name)
        if (bad := _first_unread(values, cells)) is not None:
            cell = cells[bad]
            if numbers.parse(cells[bad : bad + 1], "," if mark == "." else ".")[0] is not None:
                advice = f"The file's decimal mark is '{mark}'; correct the cell, or set --decimal."
            else:
                advice = (
                    f"Correct it, or add --na {quoted(cell)} if it marks a missing value. "
                    f"For a category, write C({column.name})."
                )
            self._unreadable(column, at[bad], cell, "a number", advice)
        text, signs = cells.str.join("")[0], self._currencies[column.name]
        signs.update(sign for sign in numbers.CURRENCIES if sign in text)
        if len(signs) > 1:
            mixed = " and ".join(sorted(signs))
            self.complain(column.name, f"Column {name} mixes {mixed}. Convert it to one currency.")
        if "%" in text:
            message = f"Column {name} has percent signs: 12% is read as 12."
            self.notes[message] = Note(code="percent", message=message)
        return values

    def _dates(self, column: Column) -> pl.Series:
        if column.cells.dtype.is_temporal():
            return dates.days(column.cells)
        cells, order = self.present(column.name, column.cells, False), self.orders[column.name]
        given = self.reading.date_format
        if not given and not order.settled:
            shown, either = dates.evidence(cells)
            if shown:
                order.settle(shown)
            elif either is not None:
                order.guess(
                    "month",
                    f"{column.place(either)}: {quoted(cells[either])} in column "
                    f"{quoted(column.name)} could have the day or the month first. "
                    "Say which, as in --date-format %d/%m/%Y",
                )
        values = dates.parse(cells, order.value or "month", given)
        if (bad := _first_unread(values, cells)) is not None:
            advice = (
                "Correct it, or give its spelling, as in --date-format %d/%m/%Y. For a category, "
                f"write C({column.name})."
            )
            self._unreadable(
                column, bad, cells[bad], "a date that can be read only one way", advice
            )
        return values

    def _booleans(self, column: Column) -> pl.Series:
        if column.cells.dtype == pl.Boolean:
            return column.cells
        cells = self.present(column.name, column.cells, text=False)
        words = {"true": True, "false": False, "1": True, "0": False}
        values = cells.str.to_lowercase().replace_strict(words, default=None)
        if (bad := _first_unread(values, cells)) is not None:
            advice = f"Correct it, or add --na {quoted(cells[bad])} if it marks a missing value."
            self._unreadable(column, bad, cells[bad], "true or false", advice)
        return values

    def _labels(self, column: Column, kind: Kind) -> pl.Series:
        """Text, or integers where that loses nothing: they are much quicker to look up."""
        name, cells, place = column
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        if kind == Kind.NUMBER and not self.tokens(name):
            if cells.dtype.is_integer():
                return cells
            cells = cells.cast(pl.String)
            whole = cells.cast(pl.Int64, strict=False)
            # 007 is not 7.
            padded = (cells < "1").sum() != (whole <= 0).sum()
            if whole.null_count() == cells.null_count() and not padded:
                return whole
        labels = self.present(name, cells, text=kind == Kind.TEXT)
        if kind == Kind.TEXT and labels.null_count() > cells.null_count():
            at = (cells.cast(pl.String).str.strip_chars() == "NA").arg_true()
            if len(at) and self.reading.default_na and "NA" not in self.tokens(name):
                self._check_codes(name, labels, place(at[0]))
        return labels

    def _check_codes(self, name: str, labels: pl.Series, place: str) -> None:
        others = labels.drop_nulls().head(1_000).unique(maintain_order=True)
        codes = others.filter(others.str.contains("^[A-Z]{2,5}$"))
        if len(codes) > 0.7 * len(others) and "YES" not in codes:
            self.complain(
                name,
                f"{place}: NA in column {quoted(name)} could be a code like {quoted(codes[0])}, or "
                "a missing value. Add --no-default-na to keep it, or --na NA to leave it out.",
            )

    def _unreadable(self, column: Column, index: int, cell: str, wanted: str, advice: str) -> None:
        self.complain(
            column.name,
            f"{column.place(index)}: {quoted(cell)} in column {quoted(column.name)} "
            f"is not {wanted}. {advice}",
        )


def _first_unread(values: pl.Series, cells: pl.Series) -> int | None:
    if values.null_count() == cells.null_count():
        return None
    return int((values.is_null() & cells.is_not_null()).arg_true()[0])
