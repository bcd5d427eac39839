"""Excel and OpenDocument workbooks. They need the `formats` extra."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import polars as pl

from olscli.errors import DataError, import_extra
from olscli.phrases import listed, quoted
from olscli.reading.formats.sheet_xml import (
    Cell,
    negative_numbers,
    open_document_merges,
    uncalculated,
)
from olscli.reading.grid import Grid
from olscli.reading.names import Wanted, folded, has_names
from olscli.reading.sources import Source
from olscli.reading.table import Piece, Table
from olscli.results import Note
from olscli.spec import Reading

Rows = list[list[Any]]

_NO_RESULT = "=(not calculated)"
_ISO_DURATION = re.compile(r"(-?)PT([0-9]+)H([0-9]+)M([0-9]+(?:\.[0-9]+)?)S")
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}


class Sheet(Grid):
    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        """A formula without a result is refused only in a column that is used."""
        for piece in super().pieces(positions):
            cells = piece.load(dict.fromkeys(positions, pl.String()), ".")
            for at, column in cells.columns.items():
                for index in (column == _NO_RESULT).arg_true() if column.dtype == pl.String else []:
                    raise DataError(
                        f"{self.source.place(int(cells.ids[index]))}: column "
                        f"{quoted(self.columns[at])} has a formula with no stored result. Open "
                        "the file in a spreadsheet program, recalculate it, and save it."
                    )
            yield piece


def open_workbook(source: Source, file: IO[bytes], reading: Reading, wanted: Wanted) -> Table:
    """The sheet that --sheet names, or the first visible one that has the model's columns."""
    calamine = import_extra("python_calamine", "formats", f"Reading the spreadsheet {source.name}")
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        raise DataError(
            f"{source.name} is not a spreadsheet that can be read. If it has a password, save it "
            "without one. If it is a zip archive, unzip it."
        ) from None
    source.unit = "row"
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
    if reading.sheet is not None:
        names = [s.name for s in sheets if folded(s.name) == folded(reading.sheet)]
        if not names:
            raise DataError(
                f"{source.name} has no sheet {quoted(reading.sheet)}. It has "
                f"{listed(s.name for s in sheets)}."
            )
    found = []
    for name in names:
        if rows := _rows(book, name, ZipFile(file) if is_zipfile(file) else None):
            table = Sheet(f"spreadsheet, sheet {quoted(name)}", source, rows, reading, wanted)
            found.append((name, table))
            if has_names(table.columns, wanted):
                del found[:-1]
                break
    if not found:
        hidden = reading.sheet is None and len(sheets) > len(names)
        but = ", but for hidden sheets. --sheet reads one" if hidden else ""
        raise DataError(f"{source.name} is empty{but}.")
    name, table = found[0]
    if len(names) > 1:
        message = f"Read sheet {quoted(name)} of {listed(names)}. --sheet chooses another."
        table.notes.append(Note(code="sheet", message=message))
    return table


def _rows(book: Any, name: str, archive: ZipFile | None) -> Rows:
    open_document = archive is not None and "content.xml" in archive.namelist()
    sheet = book.get_sheet_by_name(name, load_merged_cells=not open_document)
    rows: Rows = sheet.to_python(skip_empty_area=False)
    if not any(cell != "" for row in rows for cell in row):
        return []
    if archive and (formulas := uncalculated(archive, name)):
        height, width = (max(axis) + 1 for axis in zip(*formulas, strict=True))
        rows += [[""] * len(rows[0]) for _ in range(height - len(rows))]
        for cells in rows:
            cells += [""] * (width - len(cells))
        for row, column in formulas:
            rows[row][column] = _NO_RESULT
    _spread(
        rows,
        open_document_merges(archive, name)
        if archive and open_document
        else sheet.merged_cell_ranges,
    )
    if open_document:
        rows = [[_duration(cell) for cell in row] for row in rows]
    elif archive and any(time in map(type, row) for row in rows):
        for (row, column), days in negative_numbers(archive, name).items():
            if isinstance(rows[row][column], time):  # calamine gives -2:00 as 22:00.
                rows[row][column] = timedelta(days)
    _unwrap_hours(rows)
    return rows


def _spread(rows: Rows, merges: list[tuple[Cell, Cell]]) -> None:
    """A merged cell gives its value to its range, unless it is a title or note across the table."""
    for (top, left), (bottom, right) in sorted(merges, reverse=True):
        if top >= len(rows) or left >= len(rows[top]):
            continue
        if right > left and sum(cell != "" for cell in rows[top]) == 1:
            continue
        for row in rows[top : bottom + 1]:
            cells = row[left : right + 1]
            row[left : right + 1] = [rows[top][left] if cell == "" else cell for cell in cells]


def _duration(cell: Any) -> Any:
    """calamine leaves OpenDocument's times as text unless they are within one day."""
    if not isinstance(cell, str) or not (match := _ISO_DURATION.fullmatch(cell)):
        return cell
    hours, minutes, seconds = map(float, match.groups()[1:])
    return timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if match[1] else 1)


def _unwrap_hours(rows: Rows) -> None:
    """In a column shown as h:mm, calamine gives 30 hours as 6:00 on the workbook's first day."""
    for at, cells in enumerate(zip(*rows, strict=True)):
        if time not in (types := set(map(type, cells))):
            continue
        years = {cell.year for cell in cells if isinstance(cell, date)}
        years = years or ({1900} if timedelta in types else set())
        if len(years) == 1 and (zero := _DAY_ZERO.get(years.pop())):
            for row in rows:
                if isinstance(row[at], date | time):
                    row[at] = _elapsed(row[at], zero)


def _elapsed(cell: date | time, zero: datetime) -> timedelta:
    if isinstance(cell, time):
        return datetime.combine(zero, cell) - zero
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    # Excel counts a February 29 in 1900.
    return moment - zero + timedelta(days=moment.year == 1900 and moment.month > 2)
