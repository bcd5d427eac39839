"""A column's cells as numbers or labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import polars as pl

from olscli.errors import DataError
from olscli.phrases import quoted
from olscli.reading.table import Column
from olscli.reading.values import dates, numbers
from olscli.reading.values.convention import Convention
from olscli.reading.values.kinds import Field, Kind
from olscli.reading.values.missing import Missing
from olscli.results import Note
from olscli.spec import Reading


def refuse(name: str, message: str) -> None:
    raise DataError(message)


class Converter:
    """Reads the cells of one file, and holds the choices that apply to all of it."""

    def __init__(self, reading: Reading, missing: Missing, separator: str | None) -> None:
        self.reading, self.missing, self.separator = reading, missing, separator
        implied = {",": ".", ".": ","}.get(reading.thousands or "")
        self.decimal = Convention(reading.decimal or implied)
        self.orders: dict[str, Convention] = defaultdict(Convention)
        self.notes: dict[str, Note] = {}
        self.untidy: set[str] = set()  # columns that polars cannot parse by itself
        self.complain: Callable[[str, str], None] = refuse
        self._currencies: dict[str, set[str]] = defaultdict(set)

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
        mark, tokens = self.decimal.value or ".", self.missing.tokens(name)
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64)
        else:
            cells = cells.cast(pl.String)
            values = numbers.plain(cells, mark)
            if values.null_count() > cells.null_count():
                self.untidy.add(name)
                at = (values.is_null() & cells.is_not_null()).arg_true()
                rest = self.missing.removed(name, cells.gather(at))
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
        cells, order = self.missing.removed(column.name, column.cells), self.orders[column.name]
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
        cells = self.missing.removed(column.name, column.cells)
        words = {"true": True, "false": False, "1": True, "0": False}
        values = cells.str.to_lowercase().replace_strict(words, default=None)
        if (bad := _first_unread(values, cells)) is not None:
            advice = f"Correct it, or add --na {quoted(cells[bad])} if it marks a missing value."
            self._unreadable(column, bad, cells[bad], "true or false", advice)
        return values

    def _labels(self, column: Column, kind: Kind) -> pl.Series:
        """Text, or integers where that loses nothing: they are much quicker to look up."""
        name, cells, _ = column
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        if kind == Kind.NUMBER and not self.missing.tokens(name):
            if cells.dtype.is_integer():
                return cells
            cells = cells.cast(pl.String)
            whole = cells.cast(pl.Int64, strict=False)
            # 007 is not 7.
            padded = (cells < "1").sum() != (whole <= 0).sum()
            if whole.null_count() == cells.null_count() and not padded:
                return whole
        labels = self.missing.removed(name, cells, text=kind == Kind.TEXT)
        if kind == Kind.TEXT and (doubt := self.missing.doubt(column, labels)):
            self.complain(name, doubt)
        return labels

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
