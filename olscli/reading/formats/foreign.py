"""Spreadsheets, and the files of Stata, SPSS and SAS. They need the `formats` extra."""

import csv
import io
import warnings
from collections.abc import Iterator
from itertools import count
from typing import IO

import polars as pl

from olscli.errors import DataError, import_extra
from olscli.phrases import listed, quoted
from olscli.reading.formats.columnar import frame_pieces
from olscli.reading.names import folded
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, Table
from olscli.reading.text.delimited import Delimited
from olscli.reading.text.header import Wanted, has_names
from olscli.results import Note
from olscli.spec import Reading

_BATCH_CELLS = 4_000_000


def open_workbook(source: Source, file: IO[bytes], reading: Reading, wanted: Wanted) -> Table:
    """A sheet, read as text so that titles, totals and footnotes are found as in a CSV."""
    calamine = import_extra("python_calamine", "formats", f"Reading the spreadsheet {source.name}")
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        raise DataError(
            f"{source.name} is not a spreadsheet that can be read. If it is a zip archive, unzip "
            "it."
        ) from None
    names = [n for n in book.sheet_names if not reading.sheet or folded(n) == folded(reading.sheet)]
    if not names:
        raise DataError(
            f"{source.name} has no sheet {quoted(reading.sheet)}. It has "
            f"{listed(book.sheet_names)}."
        )
    source.unit = "row"
    tables = {}
    for name in names:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        if any(cell != "" for row in rows for cell in row):
            text = io.StringIO()
            csv.writer(text).writerows(map(_as_text, row) for row in rows)
            stream = io.BytesIO(text.getvalue().encode())
            tables[name] = Delimited(
                source, stream, reading._replace(sep=",", encoding="utf-8"), wanted
            )
            if has_names(tables[name].columns, wanted):
                tables = {name: tables[name]}
                break
    if not tables:
        raise DataError(f"{source.name} is empty.")
    name, table = next(iter(tables.items()))
    table.format = f"spreadsheet, sheet {quoted(name)}"
    if len(names) > 1:
        message = f"Read sheet {quoted(name)} of {listed(names)}. --sheet chooses another."
        table.notes.append(Note(code="sheet", message=message))
    return table


def _as_text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e16 else repr(cell)
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell


class Statistical(Table):
    """Value labels are not applied: a labelled number stays a number, as in Stata's regress."""

    def __init__(self, format_: str, function: str, source: Source, file: IO[bytes]) -> None:
        super().__init__(format_)
        library = import_extra("pyreadstat", "formats", f"Reading the {format_} file {source.name}")
        source.unit = "row"
        self.source, self._file, self._function = source, file, getattr(library, function)
        self.columns = self._function(file, metadataonly=True, output_format="dict")[1].column_names

    def _read(self, positions: list[int], offset: int, rows: int) -> pl.DataFrame:
        names = [self.columns[position] for position in positions]
        with self.source.reading():
            self._file.seek(0)
            columns, _ = self._function(
                self._file, usecols=names, row_offset=offset, row_limit=rows, output_format="dict"
            )
            return pl.DataFrame([pl.Series(n, list(columns[n]), strict=False) for n in names])

    def head(self, positions: list[int], rows: int) -> Cells:
        frame, first = self._read(positions, 0, rows), self.source.first_id + 1
        columns = dict(zip(positions, frame.get_columns(), strict=True))
        return Cells(columns, range(first, first + frame.height))

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        def frames(rows: int) -> Iterator[pl.DataFrame]:
            for offset in count(0, rows):
                yield (frame := self._read(positions, offset, rows))
                if frame.height < rows:
                    return

        rows = _BATCH_CELLS // len(positions)
        return frame_pieces(frames(rows), positions, self.source.first_id + 1)
