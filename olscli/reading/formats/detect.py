"""Telling a file's format from its first bytes."""

import re

import polars as pl

from olscli.errors import DataError, UsageError
from olscli.reading.formats.columnar import Columnar
from olscli.reading.sources import Source, copied
from olscli.reading.table import Table, check_width
from olscli.reading.text.delimited import Delimited
from olscli.reading.text.header import Wanted
from olscli.spec import Reading

_SIGNATURES = {
    "Parquet": rb"PAR1[\x00-\x1f]",
    "Arrow IPC": rb"ARROW1\0",
    "Arrow stream": rb"\xff\xff\xff\xff",
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "JSON Lines": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
    "other": rb"%PDF-|\x89PNG|SQLite format|RD[XA]\d\n"
    rb"|(\xef\xbb\xbf)?\s*<(\?xml|!(?i:doctype)|(?i:html))",
}
_STATISTICAL = {"Stata": "dta", "SPSS": "sav", "SAS": "sas7bdat", "SAS transport": "xport"}


def open_table(source: Source, reading: Reading, wanted: Wanted) -> Table:
    with source.reading():
        table = _open(source, reading, wanted)
    check_width(source, len(table.columns))
    return table


def _open(source: Source, reading: Reading, wanted: Wanted) -> Table:
    stream, start = source.open()
    format_ = next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), "text")
    _check_options(format_, source, reading)
    if format_ == "text":
        return Delimited(source, stream, reading, wanted)
    if format_ == "other":
        raise DataError(f"{source.name} is not a table. Export the data as CSV or Parquet.")
    if format_ == "JSON Lines":
        from olscli.reading.formats.jsonlines import JsonLines

        return JsonLines(source, stream, [n for options in wanted for o in options for n in o])
    direct = source.path if source.state and not source.compression else None
    file = stream if direct or (source.copy and not source.compression) else copied(stream)
    if format_ == "Parquet":
        frame = pl.scan_parquet(direct or file, glob=False, hive_partitioning=False)
        return Columnar(format_, source, frame)
    if format_ == "Arrow IPC":
        frame = pl.scan_ipc(direct or file, glob=False, hive_partitioning=False)
        return Columnar(format_, source, frame)
    if format_ == "Arrow stream":
        return Columnar(format_, source, pl.read_ipc_stream(file).lazy())
    from olscli.reading.formats import foreign

    if format_ == "spreadsheet":
        return foreign.open_workbook(source, file, reading, wanted)
    return foreign.Statistical(format_, f"read_{_STATISTICAL[format_]}", source, file)


def _check_options(format_: str, source: Source, reading: Reading) -> None:
    fits = {
        "--sep": reading.sep is None or format_ == "text",
        "--encoding": reading.encoding is None or format_ == "text",
        "--skip-rows": reading.skip_rows is None or format_ in ("text", "spreadsheet"),
        "--no-header": reading.header or format_ in ("text", "spreadsheet"),
        "--sheet": reading.sheet is None or format_ == "spreadsheet",
    }
    for option, applies in fits.items():
        if not applies and format_ != "other":
            raise UsageError(f"{option} does not apply to {source.name}, a {format_} file.")
