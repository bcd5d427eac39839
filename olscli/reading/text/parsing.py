"""Checked records to columns, by polars."""

import math

import polars as pl

from olscli.errors import DataError
from olscli.reading.sources import Source
from olscli.reading.table import Cells, RowIds, Types
from olscli.reading.text.decoding import not_text
from olscli.reading.text.records import Records
from olscli.reading.text.tidying import INCH_MARK


def parse(records: Records, types: Types, mark: str, source: Source) -> Cells:
    """The columns in these types if every cell allows it, and otherwise as text."""
    layout, first_id = records.layout, source.first_id + records.line
    text, strings = layout.text, dict.fromkeys(types, pl.String())
    if records.encoding == "cp1252" and not text.isascii():
        text = _as_utf8(records, source)
    if mark == "," and (records.separator == "," or b"." in text):
        types = strings  # polars would read 1.234 as a decimal even so.
    with source.reading():
        try:
            frame = _frame(text, records, types, mark)
        except pl.exceptions.PolarsError:
            frame = None
        # NaN is a missing value, which is reported as it is spelt.
        if frame is None or any(c.dtype.is_float() and math.isnan(c.sum()) for c in frame):
            frame = _frame(_as_utf8(records, source), records, strings, mark)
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
    return Cells(dict(zip(types, columns, strict=True)), ids)


def _frame(text: bytes, records: Records, types: Types, mark: str) -> pl.DataFrame:
    string = pl.String()
    rows = pl.scan_csv(
        text,
        has_header=False,
        schema={str(at): types.get(at, string) for at in range(max(types) + 1)},
        separator=chr(records.layout.separator),
        quote_char='"' if records.layout.quoted else None,
        decimal_comma=mark == "," != records.separator,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    # The opening line end reads as a row of nulls.
    return rows.select(list(map(str, types))).collect()[1:].rechunk()


def _as_utf8(records: Records, source: Source) -> bytes:
    text = records.layout.text
    try:
        return text.decode(records.encoding).encode() if records.encoding else text
    except UnicodeDecodeError as error:
        line = records.line + text.count(b"\n", 1, error.start)
        raise not_text(source.place(source.first_id + line), records.encoding) from None
