"""One file's rows as batches of typed columns."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from olscli.reading.formats.detect import open_table
from olscli.reading.names import Names, Wanted
from olscli.reading.sources import Source
from olscli.reading.table import HEAD_ROWS, Cells, Column, Piece, RowIds, Types
from olscli.reading.values import dates, numbers
from olscli.reading.values.cells import Choice, Conventions, Converter
from olscli.reading.values.clues import Clues, Question, Topic
from olscli.reading.values.kinds import Field, Kind, kind_of
from olscli.reading.values.missing import Missing
from olscli.results import Note
from olscli.spec import Reading

_COLUMNS_ASKED = 100  # about the decimal mark


class Batch(NamedTuple):
    frame: pl.DataFrame  # a column for each field, named by its id
    raw: dict[str, pl.Series]  # the same cells as the file has them, by column name
    ids: RowIds
    original: list[pl.Series]  # if asked for: every column, or one of the rows' own text


class Kept(NamedTuple):
    """What a batch keeps of its rows as they are."""

    positions: list[int]
    verbatim: bool = False  # whether their own text may stand for the cells
    decimals: Sequence[int] = ()  # the columns that may come as numbers instead of text


class Findings:
    """What a pass learns about the files themselves."""

    def __init__(self) -> None:
        self.clues = Clues()
        self.notes: dict[Note, None] = {}  # in order, and each once
        self.encodings: dict[str, str] = {}  # the first file in each

    def merge(self, later: "Findings") -> None:
        self.clues.merge(later.clues)
        self.notes |= later.notes
        self.encodings = later.encodings | self.encodings


Task = Callable[[], tuple[Batch, Findings]]


class Reader:
    def __init__(self, source: Source, reading: Reading, wanted: Wanted, missing: Missing) -> None:
        self.source, self.reading, self.missing = source, reading, missing
        self._wanted, partition = wanted, _partition(source)
        keys = Names(list(partition), source.name)
        wanted = [[[n for n in names if n not in keys] for names in opts] for opts in wanted]
        self.table = open_table(source, reading, wanted)
        own = Names(self.table.columns, source.name) if partition else keys
        self._partition = [value for key, value in partition.items() if key not in own]
        columns = [*self.table.columns, *(key for key in partition if key not in own)]
        self.names = Names(columns, source.name, self.table.encoding, self.table.elsewhere)

    def head(self, names: Sequence[str]) -> list[Column]:
        return self._columns(self.table.head(self._own(names), HEAD_ROWS), names)

    def _head_aside(self, names: Sequence[str]) -> list[Column]:
        """The same, without disturbing a pass."""
        if self.table.head_at_hand or self.source.state is None:
            return self.head(names)
        return Reader(self.source, self.reading, self._wanted, self.missing).head(names)

    def tasks(
        self, fields: Sequence[Field], settled: Mapping[Question, str], kept: Kept
    ) -> Iterator[Task]:
        """Each makes a batch, for `in_order`."""
        names = list(dict.fromkeys(field.name for field in fields))
        conventions, used = self._conventions(fields, settled), self._own(names)
        mark, text = conventions.mark, pl.String()
        # Only a column that is read as numbers alone can be left to polars, and without a decimal
        # mark only whole numbers. Those that prove untidy drop out, which changes no value.
        typed = dict.fromkeys(used, pl.Float64() if mark else pl.Int64())
        for field in fields:
            if not field.is_amount:
                typed.pop(self.names.position(field.name), None)
        amounts = {(at, f) for f in fields if (at := self.names.position(f.name)) in typed}
        spelt = {self.names.position(field.name) for field in fields if not field.is_amount}
        decimals = {at: pl.Float64() for at in kept.decimals if mark == "." and at not in spelt}

        def batch(piece: Piece) -> tuple[Batch, Findings]:
            lines = piece.verbatim() if kept.verbatim else None
            types: Types
            if whole := kept.positions and lines is None:
                types = dict.fromkeys(range(len(self.table.columns)), text) | decimals
            else:
                types = {at: typed.get(at, text) for at in used}
            cells = piece.load(types, mark or ".")
            columns = dict(zip(names, self._columns(cells, names), strict=True))
            converter = Converter(conventions)
            converted = {f.id: converter.convert(f, columns[f.name]) for f in fields}
            for at, field in amounts if not self.table.repeatable else ():
                self.table.tally(at, converted[field.id])
            for name in converter.untidy:
                typed.pop(self.names.position(name), None)
            if cells.check and (misfits := converter.clues.about(Topic.MISFIT)):
                cells.check(min(misfits[0][1].values()).row_id)
            raw = {name: column.cells for name, column in columns.items()}
            original = [self._series(cells, at) for at in kept.positions] if whole else []
            original += [] if lines is None else [lines]
            found = self._found(converter.clues)
            return Batch(pl.DataFrame(converted), raw, cells.ids, original), found

        everything = list(range(len(self.table.columns)))
        for piece in self.table.pieces(everything if kept.positions else used):
            yield partial(batch, piece)

    def _found(self, clues: Clues) -> Findings:
        found, table = Findings(), self.table
        found.clues, found.notes = clues, dict.fromkeys(table.notes)
        found.encodings = {table.encoding: self.source.name} if table.encoding else {}
        return found

    def _conventions(self, fields: Sequence[Field], settled: Mapping[Question, str]) -> Conventions:
        amounts = [field.name for field in fields if field.is_amount]
        mark = settled.get(Question(Topic.MARK, file=self.source.first_id))
        decimal, order = (
            cache(partial(self._decimal, amounts)),
            cache(partial(self._order, settled)),
        )
        mark = mark or self.obvious_mark(amounts)
        if self.source.state is None:  # It cannot be opened again, so ask now what threads might.
            valued = [field for field in fields if not field.label and field.kind != Kind.TEXT]
            for field, column in zip(valued, self.head([f.name for f in valued]), strict=True):
                if field.kind == Kind.DATE:
                    order(field.name)
                elif not mark and column.cells.dtype == pl.String:
                    decimal()
        return Conventions(
            self.source.first_id, mark, decimal, order, self.reading.date_format, self.missing
        )

    def obvious_mark(self, names: Sequence[str]) -> str | None:
        """The decimal mark, if an option or the first few cells of these columns give it."""
        given = self.reading.decimal or {",": ".", ".": ","}.get(self.reading.thousands or "")
        firsts = (self.table.first_cells(self.names.position(n)) for n in names[:_COLUMNS_ASKED])
        return given or numbers.obvious_mark(cell for cells in firsts for cell in cells)

    def _decimal(self, names: Sequence[str]) -> Choice:
        """What the first rows show in these columns or, as a guess, in the others."""
        if shown := self.mark_shown(used := self._head_aside(names)):
            return Choice(shown)
        others = self._head_aside(self.names.distinct[: len(self.table.columns)][:_COLUMNS_ASKED])
        if shown := self.mark_shown([c for c in others if self._holds_numbers(c)]):
            return Choice(shown, settled=False, trusted=".,")
        if self.table.separator == ";":
            return Choice(",", settled=False)
        doubt = self.table.separator != "," and any(numbers.may_be_grouped(c.cells) for c in used)
        return Choice(".", settled=False, trusted="" if doubt else ".")

    def _holds_numbers(self, column: Column) -> bool:
        kind = kind_of(column.name, column.cells, self.missing, self.reading.date_format)
        return kind == Kind.NUMBER

    def mark_shown(self, columns: Sequence[Column]) -> str | None:
        guess = Choice(".", settled=False)
        open_ = Conventions(0, None, lambda: guess, lambda _: guess, None, self.missing)
        converter = Converter(open_)
        for column in columns:
            converter.convert(Field(column.name, Kind.NUMBER), column)
        shown = converter.clues.shown(Question(Topic.MARK))
        return next(iter(shown)) if len(shown) == 1 else None

    def _order(self, settled: Mapping[Question, str], name: str) -> Choice:
        first = settled.get(Question(Topic.ORDER, name, self.source.first_id))
        if not first and (cells := self._head_aside([name])[0].cells).dtype == pl.String:
            first = dates.evidence(cells.str.strip_chars())[0]
        return Choice(first or "month", settled=bool(first))

    def _own(self, names: Sequence[str]) -> list[int]:
        positions = {self.names.position(name) for name in names}
        return sorted(at for at in positions if at < len(self.table.columns)) or [0]

    def _columns(self, cells: Cells, names: Sequence[str]) -> list[Column]:
        return [
            Column(name, self._series(cells, at), cells.ids, cells.stored.get(at))
            for name, at in zip(names, map(self.names.position, names), strict=True)
        ]

    def _series(self, cells: Cells, position: int) -> pl.Series:
        if position in cells.columns:
            return cells.columns[position]
        value = self._partition[position - len(self.table.columns)]
        return pl.repeat(value, len(cells.ids), dtype=pl.String, eager=True)


def _partition(source: Source) -> dict[str, str | None]:
    """Columns that a partitioned folder keeps in its path, as in year=2024/part-0.parquet."""
    folders = os.path.dirname(source.name).replace(os.sep, "/").split("/")
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }
