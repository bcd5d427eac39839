"""A column's cells as numbers or labels."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from olscli.reading.table import Column
from olscli.reading.values import dates, numbers
from olscli.reading.values.clues import FITS_BOTH, GUESSED, Cell, Clues, Question, Topic
from olscli.reading.values.kinds import CODE, Field, Kind
from olscli.reading.values.missing import Missing

_OTHER = {".": ",", ",": ".", "day": "month", "month": "day"}
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0"), False)
_GLIMPSE = 64


class Choice(NamedTuple):
    """How a file's cells are read if they fit two readings."""

    value: str
    settled: bool = True  # by an option, or by a cell that fits only one
    trusted: str = ""  # of a guess at the decimal mark: the marks that need no confirming


class Conventions(NamedTuple):
    """Of one file. Each function always gives the same answer, and is called only if needed."""

    file: int
    mark: str | None  # the decimal mark, if it is plain from the start
    decimal: Callable[[], Choice]  # if it is not
    order: Callable[[str], Choice]  # by column
    date_format: str | None
    missing: Missing


class Converter:
    """Reads the cells of one batch, and gathers their clues."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions, self.missing = conventions, conventions.missing
        self.clues = Clues()
        self.untidy: set[str] = set()  # columns that polars cannot parse by itself

    def convert(self, field: Field, column: Column) -> pl.Series:
        cells = column.cells
        if cells.dtype.is_nested() or cells.dtype == pl.Object:
            self._note(Question(Topic.MISFIT, column.name), str(cells.dtype), column, 0)
            return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
        if field.kind == Kind.BOOLEAN:
            truth = self._booleans(column)
            return truth.cast(pl.String if field.label else pl.Float64)
        if field.label or field.kind == Kind.TEXT:
            labels = self._labels(column, field.kind)
            return labels if field.label else labels.cast(pl.String).str.normalize("NFC")
        return self._dates(column) if field.kind == Kind.DATE else self._numbers(column)

    def _note(self, question: Question, answer: str, column: Column, index: int) -> None:
        if index < len(column.cells):
            text = str(column.cells[index]).strip()
            self.clues.add(question, answer, Cell(int(column.ids[index]), column.name, text))

    def _note_first(self, question: Question, answer: str, column: Column, rows: pl.Series) -> bool:
        if found := rows.any():
            self._note(question, answer, column, rows.arg_max() or 0)
        return found

    def _check_read(self, column: Column, kind: Kind, values: pl.Series, cells: pl.Series) -> None:
        if values.null_count() > cells.null_count():
            unread = values.is_null() & cells.is_not_null()
            self._note_first(Question(Topic.MISFIT, column.name), kind, column, unread)

    def _numbers(self, column: Column) -> pl.Series:
        name, cells, _, stored = column
        signed = None
        if cells.dtype.is_numeric():
            values = cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
        elif cells.dtype == pl.Duration:
            values = dates.days(cells)
        else:
            text = cells.cast(pl.String)
            if stored is not None:
                text = text.clone().scatter(stored.is_not_null().arg_true(), None)
            values, signed = self._interpreted(column, text)
            values = values if stored is None else values.fill_null(stored)
        if math.isnan(values.sum()):
            values = values.fill_nan(None)
        if tokens := self.missing.tokens(name):
            codes = numbers.plain(pl.Series(tokens).str.replace(",", "."), ".").drop_nulls()
            values = values.clone().scatter(values.is_in(codes.implode()).arg_true(), None)
        percent = Question(Topic.PERCENT, name)  # Zero is the same with the sign or without.
        if signed is not None:
            self._note_first(percent, "with", column, signed & (values != 0))
            self._note_first(percent, "without", column, ~signed & (values != 0))
        elif len(values) and values[0]:
            self._note(percent, "without", column, 0)
        else:
            self._note_first(percent, "without", column, values != 0)
        return values

    def _interpreted(self, column: Column, cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """Text as numbers; and which cells have a percent sign, if any has."""
        choice = Choice(self.conventions.mark or ".")
        if not self.conventions.mark and cells.str.contains_any([".", ","]).any():
            choice = self.conventions.decimal()
            self.untidy.add(column.name)
        mark, settled, _ = choice
        values = numbers.plain(cells, mark)
        contrary, signed = pl.Series(dtype=pl.UInt32), None
        if values.null_count() > cells.null_count():
            self.untidy.add(column.name)
            at = (values.is_null() & cells.is_not_null()).arg_true()
            if not self.missing.are_all(column.name, rest := cells.gather(at)):
                rest = self.missing.removed(column.name, rest)
                read = numbers.parse(rest, mark)
                if not settled and read.null_count() > rest.null_count():
                    other = numbers.parse(rest, _OTHER[mark])
                    contrary = at.filter(read.is_null() & other.is_not_null())
                    read = read.fill_null(other)
                values.scatter(at, read)
                unread = at.filter(read.is_null() & rest.is_not_null())
                for index in unread[:1]:
                    self._note(Question(Topic.MISFIT, column.name), Kind.NUMBER, column, index)
                signed = self._signs(column, cells, values, rest.str.join("")[0])
        if not settled:
            self._note_marks(column, cells, values, choice, contrary)
        return values, signed

    def _note_marks(
        self,
        column: Column,
        cells: pl.Series,
        values: pl.Series,
        guess: Choice,
        contrary: pl.Series,
    ) -> None:
        question = Question(Topic.MARK, file=self.conventions.file)
        marked = cells.str.contains_any([".", ","]) & values.is_not_null()
        either = marked & cells.str.contains(numbers.TWO_WAYS)
        for index in contrary[:1]:
            self._note(question, _OTHER[guess.value], column, index)
        self._note_first(question, guess.value, column, (marked & ~either).scatter(contrary, False))
        self._note_first(question, GUESSED + guess.value, column, either)
        if doubted := [mark for mark in ".," if mark not in guess.trusted]:
            self._note_first(question, FITS_BOTH, column, either & cells.str.contains_any(doubted))

    def _signs(
        self, column: Column, cells: pl.Series, values: pl.Series, text: str
    ) -> pl.Series | None:
        for sign in (sign for sign in numbers.CURRENCIES if sign in text):
            rows = cells.str.contains(sign, literal=True) & values.is_not_null()
            self._note_first(Question(Topic.CURRENCY, column.name), sign, column, rows)
        return cells.str.contains("%", literal=True).fill_null(False) if "%" in text else None

    def _dates(self, column: Column) -> pl.Series:
        if column.cells.dtype.is_temporal():
            return dates.days(column.cells)
        given, first = self.conventions.date_format, "month"
        cells = self.missing.removed(column.name, column.cells)
        shown, either = (None, None) if given else dates.evidence(cells)
        if shown or either is not None:
            first, settled, _ = self.conventions.order(column.name)
            question = Question(Topic.ORDER, column.name, self.conventions.file)
            if not settled and shown:
                self._note(question, shown, column, dates.first_showing(cells, shown))
            if not settled and either is not None:
                self._note(question, FITS_BOTH, column, either)
                self._note(question, GUESSED + first, column, either)
            first = first if settled else shown or first
        values = dates.parse(cells, first, given)
        self._check_read(column, Kind.DATE, values, cells)
        return values

    def _booleans(self, column: Column) -> pl.Series:
        if column.cells.dtype == pl.Boolean:
            return column.cells
        cells = self.missing.removed(column.name, column.cells)
        values = cells.str.to_lowercase().replace_strict(
            _TRUTHS, default=None, return_dtype=pl.Boolean
        )
        self._check_read(column, Kind.BOOLEAN, values, cells)
        return values

    def _labels(self, column: Column, kind: Kind) -> pl.Series:
        """Text, or integers where that loses nothing: they are much quicker to look up."""
        name, cells, _, _ = column
        interpreted = cells.dtype == pl.String
        if cells.dtype.is_float() or cells.dtype == pl.Duration:
            cells = cells.fill_nan(None) if cells.dtype.is_float() else dates.days(cells)
        elif cells.dtype == pl.Binary:
            cells = _spelt_bytes(cells)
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
        if interpreted:
            self._note_labels(column, kind, labels)
        return labels

    def _note_labels(self, column: Column, kind: Kind, labels: pl.Series) -> None:
        """Which labels are missing depends on the column's kind, so look for doubts about it."""
        question, cells = Question(Topic.LABELS, column.name), column.cells
        if labels.null_count() > cells.null_count():
            spelt = cells.str.strip_chars()
            gone = labels.is_null() & ~spelt.is_in(["", *self.missing.tokens(column.name)])
            self._note_first(question, "NA", column, gone & (spelt == "NA"))
            self._note_first(question, "mark", column, gone & (spelt != "NA"))
        present = labels.drop_nulls() if labels.has_nulls() else labels
        step = len(present) // _GLIMPSE + 1
        glimpse = present.gather_every(step).to_list() if step > 8 else present.to_list()[::step]
        if code := next(filter(re.compile(CODE).match, glimpse), None):
            self.clues.add(question, "code", Cell(0, column.name, code))
        found = set(filter(numbers.looks_like_number, set(glimpse)))
        numeric = 2 * sum(map(found.__contains__, glimpse)) >= len(glimpse)
        if glimpse and numeric != (kind == Kind.NUMBER):
            self.clues.add(question, "surprise", Cell(0, column.name, glimpse[0]))


def _spelt_bytes(cells: pl.Series) -> pl.Series:
    """Each as text if it is UTF-8, and otherwise in hexadecimal."""

    def spelt(value: bytes) -> str:
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()

    distinct = cells.drop_nulls().unique()
    texts = pl.Series([spelt(value) for value in distinct], dtype=pl.String)
    return cells.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
