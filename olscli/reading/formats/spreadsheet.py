"""Spreadsheets. They need the `formats` extra."""

import warnings
from typing import IO

from olscli.errors import DataError, import_extra
from olscli.phrases import listed, quoted
from olscli.reading.grid import Grid
from olscli.reading.names import Wanted, folded, has_names
from olscli.reading.sources import Source
from olscli.reading.table import Table
from olscli.results import Note
from olscli.spec import Reading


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
            tables[name] = Grid("spreadsheet", source, rows, reading, wanted)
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
