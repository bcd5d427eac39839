"""The files of Stata, SPSS and SAS. They need the `formats` extra."""

from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from olscli.errors import DataError, import_extra
from olscli.reading.formats.columnar import Columnar
from olscli.reading.formats.epochs import clock_of, moments
from olscli.reading.formats.objects import Stored, spelt
from olscli.reading.sources import Source

READERS = {"Stata": "dta", "SPSS": "sav", "SAS": "sas7bdat", "SAS transport": "xport"}
# The library finds a row by passing over those before it, so it is asked for many at a time.
_READ_CELLS = 2_000_000
_DTYPES = {"string": pl.String, "float": pl.Float32, "double": pl.Float64}
_CARD = 80  # A transport file is made of lines of this many bytes.


class Statistical(Columnar):
    """A labelled number stays a number, as in Stata's regress; its labels are only shown."""

    def __init__(self, format_: str, source: Source, file: IO[bytes], encoding: str | None) -> None:
        super().__init__(format_, source)
        library = import_extra("pyreadstat", "formats", f"Reading the {format_} file {source.name}")
        self._function = getattr(library, f"read_{READERS[format_]}")
        self._file, self._encoding = file, encoding
        self._about = about = self._read(metadataonly=True)[1]
        self.columns = about.column_names
        self.value_labels = {
            name: {str(spelt(code)).strip(): text for code, text in labels.items()}
            for name, labels in about.variable_value_labels.items()
        }
        self._rows = about.number_rows or None
        if format_ == "SAS transport":
            self._rows = _transport_rows(source, file, sum(about.variable_storage_width.values()))

    def rows(self) -> int | None:
        return self._rows

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        names, done, wanted = [self.columns[at] for at in positions], 0, size
        while done != self._rows:
            values = self._read(usecols=names, row_offset=done, row_limit=wanted)[0]
            frame = pl.DataFrame([self._series(name, values.pop(name)) for name in names])
            for part in frame.iter_slices(size):
                yield list(map(Stored, part))
            done += frame.height
            if frame.height < wanted:
                break
            wanted = max(size, _READ_CELLS // len(names))
        if done < (self._rows or 0):
            raise EOFError(f"it has {done:,} of its {self._rows:,} rows")

    def _read(self, **options: object) -> Any:
        self._file.seek(0)
        try:
            return self._function(
                self._file,
                encoding=self._encoding,
                output_format="dict",
                disable_datetime_conversion=True,
                **options,
            )
        except Exception as error:
            if not isinstance(error, UnicodeError) and "encoding" not in str(error):
                raise
            raise DataError(
                f"{self.source.name} has text that cannot be decoded. Name its encoding, as in "
                "--encoding windows-1252."
            ) from None

    def _series(self, name: str, values: list[Any]) -> pl.Series:
        dtype = _DTYPES.get(self._about.readstat_variable_types[name], pl.Int64)
        cells = pl.Series(name, values, dtype)
        clock = clock_of(self.format.split()[0], self._about.original_variable_types[name])
        return moments(cells, clock).alias(name) if clock and dtype != pl.String else cells


def _transport_rows(source: Source, file: IO[bytes], width: int) -> int | None:
    """The rows that the file says it has. The library would read a second member as more rows of
    the first, and a cut-off file as a shorter one."""
    file.seek(0)
    members, size, start, stated = 0, 0, 0, b""
    while cards := file.read(_CARD << 14):
        members += cards.count(b"HEADER RECORD*******MEMB")
        if not start and (at := cards.find(b"HEADER RECORD*******OBS")) >= 0:
            start, stated = size + at + _CARD, cards[at + 48 : at + 63].strip()
        size += len(cards)
    if members > 1:
        raise DataError(
            f"{source.name} holds {members} data sets. Export the one you need by itself."
        )
    file.seek(size - (size - start) % width)
    if size % _CARD or file.read().strip(b" \0"):
        raise EOFError("it ends within a row")
    return int(stated) or None if stated.isdigit() else None
