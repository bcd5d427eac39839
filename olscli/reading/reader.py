"""One file's rows as batches of typed columns."""

import math
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from olscli.phrases import quoted
from olscli.reading.formats.detect import open_table
from olscli.reading.names import Names
from olscli.reading.sources import Source
from olscli.reading.table import HEAD_ROWS, Cells, Column, Piece, RowIds
from olscli.reading.text.header import Wanted
from olscli.reading.values.cells import Converter
from olscli.reading.values.kinds import Field, Kind, kind_of
from olscli.reading.values.missing import Missing
from olscli.results import Note
from olscli.spec import Reading


class Batch(NamedTuple):
    frame: pl.DataFrame  # a column for each field, named by its id
    raw: dict[str, pl.Series]  # the same cells as the file has them, by column name
    ids: RowIds
    original: list[pl.Series]  # every column, when whole rows were asked for


class Reader:
    def __init__(self, source: Source, reading: Reading, wanted: Wanted, missing: Missing) -> None:
        self.source = source
        partition = _partition(source)
        keys = Names(list(partition), source.name)
        wanted = [[[n for n in names if n not in keys] for names in opts] for opts in wanted]
        self.table = open_table(source, reading, wanted)
        own = Names(self.table.columns, source.name)
        self._partition = [value for key, value in partition.items() if key not in own]
        columns = [*self.table.columns, *(key for key in partition if key not in own)]
        self.names = Names(columns, source.name)
        self.converter = Converter(reading, missing, self.table.separator)
        self._head: dict[str, Column] = {}
        self._unseen: list[str] = []
        self._lock = threading.Lock()
        self._sums: list[dict[str, tuple[float, int]]] = []  # with counts, for each batch

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        kinds = {c.name: self._kind(c) for c in self._heads(names)}
        if unseen := [name for name in names if kinds[name] is None]:
            further = self._columns(self.table.head(self._own(unseen), 100 * HEAD_ROWS), unseen)
            kinds |= {c.name: self._kind(c) for c in further}
        return kinds

    def batches(self, fields: Sequence[Field], whole: bool) -> Iterator[Callable[[], Batch] | None]:
        """Tasks that each make a batch, for `in_order`. `whole` also keeps every column's cells."""
        names = list(dict.fromkeys(field.name for field in fields))
        numeric = [f.name for f in fields if f.kind == Kind.NUMBER and not f.label]
        self._unseen = numeric
        positions = list(range(len(self.table.columns))) if whole else self._own(names)
        # Only a column that is read as numbers alone can be left to polars.
        others = {self.names.position(f.name) for f in fields if f.label or f.kind != Kind.NUMBER}
        typed = {} if whole else {self.names.position(name): name for name in numeric}
        typed = {at: name for at, name in typed.items() if at not in others}
        for piece in self.table.pieces(positions):
            if piece.summary_label is not None:
                yield None
                if self._is_summary(piece, positions, numeric):
                    continue
            yield partial(self._batch, piece, positions, typed, fields, whole)
        self.source.check_unchanged()

    def _kind(self, column: Column) -> Kind | None:
        return kind_of(column, self.converter.missing, self.converter.reading.date_format)

    def _own(self, names: Sequence[str]) -> list[int]:
        positions = {self.names.position(name) for name in names}
        return sorted(at for at in positions if at < len(self.table.columns)) or [0]

    def _columns(self, cells: Cells, names: Sequence[str]) -> list[Column]:
        def place(index: int) -> str:
            return self.source.place(int(cells.ids[index]))

        return [Column(n, self._series(cells, self.names.position(n)), place) for n in names]

    def _series(self, cells: Cells, position: int) -> pl.Series:
        if position in cells.columns:
            return cells.columns[position]
        value = self._partition[position - len(self.table.columns)]
        return pl.repeat(value, max(len(cells.ids), 1), dtype=pl.String, eager=True)

    def _heads(self, names: Sequence[str]) -> list[Column]:
        if new := [name for name in names if name not in self._head]:
            head = self.table.head(self._own(new), HEAD_ROWS)
            self._head |= {column.name: column for column in self._columns(head, new)}
        return [self._head[name] for name in names]

    def _look_at_head(self, names: list[str]) -> None:
        """Settle the decimal mark early, asking the other columns if these leave it open."""
        heads = self._heads(names)
        self.converter.look_for_decimal(heads, guess=False)
        texts = (column.cells for column in heads if column.cells.dtype == pl.String)
        if not self.converter.decimal.settled and any(
            cells.str.contains("[0-9][.,][0-9]").any() for cells in texts
        ):
            head = self.table.head(list(range(min(len(self.table.columns), 100))), HEAD_ROWS)
            others = [Column("", cells, str) for cells in head.columns.values()]
            numeric = (c for c in others if self._kind(c) == Kind.NUMBER)
            self.converter.look_for_decimal(numeric, guess=False)

    def _batch(
        self,
        piece: Piece,
        positions: list[int],
        typed: dict[int, str],
        fields: Sequence[Field],
        whole: bool,
    ) -> Batch:
        with self._lock:  # Left to the first task, so that the next file can be opened meanwhile.
            if self._unseen and self.table.untyped:
                self._look_at_head(self._unseen)
            self._unseen = []
        converter = self.converter
        number = pl.Float64() if converter.decimal.settled else pl.Int64()
        types = {
            at: number if at in typed and typed[at] not in converter.untidy else pl.String()
            for at in positions
        }
        cells = piece.load(types, converter.decimal.value or ".")
        size = len(cells.ids)
        columns = self._columns(cells, [field.name for field in fields])
        columns = [column._replace(cells=column.cells[:size]) for column in columns]
        pairs = list(zip(fields, columns, strict=True))
        numeric = [column for f, column in pairs if f.kind == Kind.NUMBER and not f.label]
        converter.look_for_decimal(numeric, guess=True)
        converted, sums = [], {}
        for field, column in pairs:
            values = converter.convert(field, column)
            if field.kind == Kind.NUMBER and not field.label:
                if math.isnan(total := float(values.sum())):
                    values = values.fill_nan(None)
                    total = float(values.sum())
                sums[field.name] = total, size - values.null_count()
            converted.append(values.alias(field.id))
        self._sums.append(sums)
        everything = range(len(self.names.columns)) if whole else []
        original = [self._series(cells, position)[:size] for position in everything]
        raw = {column.name: column.cells for column in columns}
        return Batch(pl.DataFrame(converted), raw, cells.ids, original)

    def _is_summary(self, piece: Piece, positions: list[int], numeric: list[str]) -> bool:
        """Whether a last row holds sums or means of the rows above, up to their rounding."""
        cells, label = piece.load(dict.fromkeys(positions, pl.String()), "."), piece.summary_label
        of_means = bool(re.search("(?i)mean|av", label or ""))
        matches = []
        for column in self._columns(cells, numeric):
            value = self.converter.number_in(column.cells)
            total, count = map(sum, zip(*(sums[column.name] for sums in self._sums), strict=True))
            if value is not None and count > (1 if label else 3):
                expected = total / count if of_means else total
                matches.append(math.isclose(value, expected, rel_tol=5e-3 if label else 1e-9))
        place, what = self.source.place(int(cells.ids[0])), "means" if of_means else "sums"
        # One sum is proof enough beside its label. A value near the mean may well be chance.
        every = len(matches) > (0 if label else 1) and all(matches)
        if left_out := every or bool(label and not of_means and any(matches)):
            message = f"{place}: left out a row that holds the {what} of the rows above."
            self.table.notes.append(Note(code="total_row", message=message))
        elif label:
            message = (
                f"{place} is labelled {quoted(label)} but does not hold the {what} of the rows "
                "above, so it was kept. If it is not data, leave it out with --where."
            )
            self.table.notes.append(Note(code="total_row_kept", message=message))
        return left_out


def _partition(source: Source) -> dict[str, str | None]:
    """Columns that a partitioned folder keeps in its path, as in year=2024/part-0.parquet."""
    folders = os.path.dirname(source.name).replace(os.sep, "/").split("/")
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }
