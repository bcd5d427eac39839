"""JSON Lines: one object on each line."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import IO, Any

import msgspec
import numpy as np

from olscli import limits, progress
from olscli.errors import DataError
from olscli.reading.formats.columnar import cells_of
from olscli.reading.formats.objects import column_of
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, RowIds, Table, check_width

CHUNK_BYTES = 2 << 20
_BOM = b"\xef\xbb\xbf"

Lines = tuple[int | None, int | None] | None


class JsonLines(Table):
    """A key may first appear on any line, so a pass for the keys comes before any values."""

    repeatable = True

    def __init__(self, source: Source, reopen: Callable[[], IO[bytes]], lines: Lines) -> None:
        super().__init__("JSON Lines")
        self.source, self._reopen = source, reopen
        self._from, self._to = lines or (None, None)
        self.columns = []
        known = self._decoder([], strict=True)
        for text, first_id in self._chunks(1 << 16):  # What is decoded then stays in the cache.
            try:
                _decoded(known, text)
            except (msgspec.DecodeError, UnicodeError):
                keys = (key for record in self._slowly(text, first_id) for key in record)
                self.columns = list(dict.fromkeys([*self.columns, *keys]))
                check_width(source, len(self.columns))
                known = self._decoder(self.columns, strict=True)

    def head(self, positions: list[int], rows: int) -> Cells:
        text, first_id = next(self._chunks(min(CHUNK_BYTES, 256 * rows)), (b"", 0))
        return self._parse(text, first_id, positions)

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        progress.begin(f"Reading {self.source.name}")
        for text, first_id in self._chunks(CHUNK_BYTES):
            yield Piece(partial(self._parse, text, first_id, positions))

    def _chunks(self, size: int) -> Iterator[tuple[bytes, int]]:
        """Whole lines, with the id of the first."""
        line = 1
        with self.source.reading():
            stream = self._reopen()
            while text := stream.read(size) + (end := stream.readline(limits.LINE_BYTES)):
                if len(end) == limits.LINE_BYTES:
                    raise DataError(
                        f"{self.source.name} has a line past the limit of "
                        f"{limits.LINE_BYTES >> 20} MB. JSON Lines has one object on each line."
                    )
                first, line = line, line + _line_ends(text)
                if self._from or self._to:
                    start = max((self._from or 1) - first, 0)
                    stop = self._to and self._to - first + 1
                    text, first = b"\n".join(text.split(b"\n")[start:stop]), first + start
                if text and not text.isspace():
                    yield text.removeprefix(_BOM), self.source.first_id + first
                if self._to and line > self._to:
                    return

    def _decoder(self, keys: list[str], strict: bool = False) -> msgspec.json.Decoder[Any]:
        """For objects with these keys as f0, f1, ... `strict` only checks for any other."""
        # msgspec takes no name that needs an escape, so such a key is left to the slow way.
        names = {f"f{at}": key for at, key in enumerate(keys) if _is_plain(key)}
        fields = [(field, msgspec.Raw if strict else Any, None) for field in names]
        record = msgspec.defstruct(
            "Record", fields, rename=names, forbid_unknown_fields=strict, gc=False
        )
        return msgspec.json.Decoder(record)

    def _slowly(self, text: bytes, first_id: int) -> Iterator[dict[str, Any]]:
        """Python's own reader knows NaN and Infinity, and finds the line at fault."""
        for row_id, line in enumerate(text.split(b"\n"), first_id):
            if not line.strip():
                continue
            try:
                record = json.loads(line.decode())
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise DataError(
                    f"{self.source.place(row_id)}: this is not a whole JSON object in UTF-8, as "
                    "each line must be. Correct it, or leave it out with --lines."
                )
            yield record

    def _parse(self, text: bytes, first_id: int, positions: list[int], *_: object) -> Cells:
        keys = [self.columns[at] for at in positions]
        count = _line_ends(text) + (not text.endswith(b"\n"))
        try:
            records = _decoded(self._decoder(keys), text)
        except (msgspec.DecodeError, UnicodeError):
            records = []
        ids: RowIds = range(first_id, first_id + count)
        if len(records) != count:
            ids = np.flatnonzero([bool(line.strip()) for line in text.split(b"\n")]) + first_id
        if len(records) == len(ids) and all(map(_is_plain, keys)):
            values = [list(map(attrgetter(f"f{at}"), records)) for at in range(len(keys))]
        else:
            records = list(self._slowly(text, first_id))
            values = [[record.get(key) for record in records] for key in keys]
        return cells_of(positions, list(map(column_of, values)), ids)


def _line_ends(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _is_plain(key: str) -> bool:
    return key.isprintable() and not set(key) & set('"\\')


def _decoded(decoder: msgspec.json.Decoder[Any], text: bytes) -> list[Any]:
    try:
        return decoder.decode_lines(text)
    except msgspec.DecodeError:  # Python's json module writes NaN, which JSON lacks.
        return decoder.decode_lines(re.sub(rb'": ?NaN', b'":null', text))
