"""Telling a file's format from its first bytes. Each format is imported only when it is met."""

import re
from collections.abc import Callable
from typing import IO

from olscli.errors import DataError, UsageError
from olscli.reading.names import Wanted
from olscli.reading.sources import Frame, Source, copied
from olscli.reading.table import Table, check_width
from olscli.reading.text.delimited import Delimited
from olscli.spec import Reading

_START = rb"(\xef\xbb\xbf)?\s*"
_SIGNATURES = {
    "Parquet": rb"PAR1[\x00-\x1f]",
    "Arrow IPC": rb"ARROW1\0",
    "Arrow stream": rb"\xff\xff\xff\xff",
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    # An object that is alone in its file may be a whole table, so it is left to the next.
    "JSON Lines": _START + rb'\{[ \t]*("[^\n]*)?\}\s*\n\s*\S',
    "JSON": _START + rb'((\[\s*)?\{\s*["}]|\[\s*\[\s*["\d-]|\[\s*\]\s*$)',
}
_UNREAD = {
    "an archive. Unpack it first": rb"(?s).{257}ustar[ \0]|7z\xbc\xaf|Rar!\x1a",
    "compressed in a way that olscli cannot read. Unpack it first": rb"\x04\x22\x4d\x18|\x1f\x9d",
    "in a format that olscli cannot read. Export the data as CSV or Parquet": (
        rb"SQLite format|RD[XA]\d\n|X\n\0\0\0|Obj\x01|ORC[\0-\x1f]|FEA1|\x89HDF|\*\*COMPRESSED\*\*"
    ),
    "not a table. Export the data as CSV or Parquet": (
        rb"%PDF-|\x89PNG|" + _START + rb"<(\?xml|!(?i:doctype)|(?i:html))"
    ),
}
_STATISTICAL = ("Stata", "SPSS", "SAS", "SAS transport")


def open_table(source: Source, reading: Reading, wanted: Wanted) -> Table:
    with source.reading():
        table = _open(source, reading, wanted)
    if not table.columns:
        raise DataError(f"{source.name} is empty.")
    check_width(source, len(table.columns))
    table.notes += source.notes
    return table


def _open(source: Source, reading: Reading, wanted: Wanted) -> Table:
    if isinstance(source, Frame):
        from olscli.reading.formats.frames import open_frame

        _check_options("data frame", source, reading)
        return open_frame(source)
    stream, start = source.open()
    format_ = _format_of(source, start)
    _check_options(format_, source, reading)
    if format_ == "text":
        return Delimited(source, stream, reading, wanted)
    if format_ == "JSON Lines":
        from olscli.reading.formats.jsonlines import JsonLines

        return JsonLines(source, _reopener(source, stream), reading.lines)
    if format_ == "JSON":
        from olscli.reading.formats.jsonarray import JsonArray

        return JsonArray(source, _reopener(source, stream))
    file = stream if stream.seekable() and source.state else copied(stream)
    if format_ == "Parquet":
        from olscli.reading.formats.parquet import Parquet

        return Parquet(source, file)
    if format_ in _STATISTICAL:
        from olscli.reading.formats.statistical import Statistical

        return Statistical(format_, source, file, reading.encoding)
    if format_ == "spreadsheet":
        from olscli.reading.formats.spreadsheet import open_workbook

        return open_workbook(source, file, reading, wanted)
    from olscli.reading.formats.arrow import Arrow

    return Arrow(format_, source, file)


def _format_of(source: Source, start: bytes) -> str:
    for name, mark in _SIGNATURES.items():
        if re.match(mark, start):
            return name
    for what, mark in _UNREAD.items():
        if re.match(mark, start):
            raise DataError(f"{source.name} is {what}.")
    return "text"


def _reopener(source: Source, stream: IO[bytes]) -> Callable[[], IO[bytes]]:
    """For a format that takes two passes."""
    if source.state is None and source.copy is None:
        source.copy = copied(stream)
    return lambda: source.open()[0]


def _check_options(format_: str, source: Source, reading: Reading) -> None:
    applies = {
        "--sep": (reading.sep is not None, ("text",)),
        "--encoding": (reading.encoding is not None, ("text", *_STATISTICAL)),
        "--skip-rows": (reading.skip_rows is not None, ("text", "spreadsheet")),
        "--no-header": (not reading.header, ("text", "spreadsheet")),
        "--lines": (reading.lines is not None, ("text", "spreadsheet", "JSON Lines")),
        "--sheet": (reading.sheet is not None, ("spreadsheet",)),
    }
    for option, (given, formats) in applies.items():
        if given and format_ not in formats:
            what = "" if isinstance(source, Frame) else f", whose format is {format_}"
            raise UsageError(f"{option} does not apply to {source.name}{what}.")
