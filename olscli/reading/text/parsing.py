"""Checked records to columns, by polars."""

import math
import re
from contextlib import suppress

import polars as pl

from olscli.errors import DataError
from olscli.reading.sources import Source
from olscli.reading.table import Cells, RowIds, Types
from olscli.reading.text.decoding import not_text
from olscli.reading.text.dialect import ALIGNED
from olscli.reading.text.narrowing import cells_alone, row_starts
from olscli.reading.text.records import Records
from olscli.reading.text.tidying import INCH_MARK

FEW_CELLS = 2_000


def parse(records: Records, types: Types, mark: str, source: Source) -> Cells:
    """The columns in these types if every cell allows it, and otherwise as text."""
    layout, first_id = records.layout, source.first_id + records.line
    wanted = sorted(types)
    text, places = cells_alone(layout, wanted), list(range(len(wanted)))
    if text is None:
        starts = None if records.encoding else row_starts(layout, wanted[-1] + 1)
        text, places = starts or layout.text, wanted
    if records.encoding == "cp1252" and not text.isascii():
        text = text.decode("cp1252", "surrogateescape").encode(errors="surrogateescape")
    frame = None
    with source.reading():
        # With a decimal comma, polars would still read 1.234 as a decimal.
        if mark == "." or not (records.separator == "," or b"." in text):
            with suppress(pl.exceptions.PolarsError):
                typed = {place: types[at] for place, at in zip(places, wanted, strict=True)}
                frame = _frame(text, records, typed, mark)
        # NaN is a missing value, which is reported as it is spelt.
        if frame is None or any(c.dtype.is_float() and math.isnan(c.sum()) for c in frame):
            frame = _strings(text, records, places, source)
    count = len(layout.fields)
    if frame.height != count:
        raise DataError(f"{source.place(first_id)}: cannot tell the rows below apart.")
    ids: RowIds = range(first_id, first_id + count)
    if layout.lines[count] != count or not records.keep.all():
        frame, ids = frame.filter(records.keep), layout.lines[:count][records.keep] + first_id
    columns = frame.get_columns()
    if layout.quoted and INCH_MARK in text:
        columns = [
            cells.str.replace_all(chr(INCH_MARK), '"') if cells.dtype == pl.String else cells
            for cells in columns
        ]
    return Cells(dict(zip(wanted, columns, strict=True)), ids)


def _frame(text: bytes, records: Records, types: Types, mark: str) -> pl.DataFrame:
    layout, string = records.layout, pl.String()
    if not layout.quoted and len(layout.fields) * (max(types) + 2) < FEW_CELLS and text.isascii():
        return _split(text.decode(), chr(layout.separator), types, mark)
    rows = pl.scan_csv(
        text,
        has_header=False,
        schema={str(at): types.get(at, string) for at in range(max(types) + 1)},
        separator=chr(layout.separator),
        quote_char='"' if layout.quoted else None,
        decimal_comma=mark == "," != records.separator,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    # The opening line end reads as a row of nulls.
    return rows.select(list(map(str, types))).collect()[1:].rechunk()


def _split(text: str, separator: str, types: Types, mark: str) -> pl.DataFrame:
    """The same for a few rows without quotes, in less time than polars takes to start a query."""
    width = max(types) + 1
    rows = [line.rstrip("\r").split(separator, width) for line in text.split("\n")[1:-1]]
    columns = []
    for at, dtype in types.items():
        cells = [row[at] or None if at < len(row) else None for row in rows]
        if mark == "," and dtype != pl.String:
            cells = [cell and cell.replace(",", ".") for cell in cells]
        columns.append(pl.Series(str(at), cells, pl.String).cast(dtype))
    return pl.DataFrame(columns)


def _strings(text: bytes, records: Records, places: list[int], source: Source) -> pl.DataFrame:
    """The columns as text. A byte that is not text is refused if it stands in one of them."""
    types = dict.fromkeys(places, pl.String())
    with suppress(pl.exceptions.PolarsError):
        return _frame(text, records, types, ".")
    marked = re.sub("[\udc80-\udcff]", "\uffff", text.decode(errors="surrogateescape"))
    frame = _frame(marked.encode(), records, types, ".")
    bad = frame.select(pl.any_horizontal(pl.all().str.contains("\uffff"))).to_series()
    for index in (bad & pl.Series(records.keep)).arg_true()[:1]:
        raise not_text(source.place(source.first_id + records.row(index).line), records.encoding)
    return frame


def verbatim(records: Records, width: int) -> pl.Series | None:
    """Each row's own text, if that is just what writing its cells out again would give."""
    layout = records.layout
    plain = not (layout.quoted or records.separator in ALIGNED or records.encoding == "cp1252")
    if not (plain and records.keep.all() and (layout.fields == width).all()):
        return None
    try:
        lines = pl.read_lines(layout.text).to_series()[1:]
    except pl.exceptions.PolarsError:
        return None
    return lines if len(lines) == len(layout.fields) else None
