"""JSON Lines: one object on each line."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import orjson
import polars as pl

from olscli import limits, progress
from olscli.errors import DataError
from olscli.reading.sources import Source
from olscli.reading.table import HEAD_ROWS, Cells, Piece, Table, Types

CHUNK_BYTES = 4 << 20


class JsonLines(Table):
    """Values are read as text, like a CSV's cells, since a key's type may change on any line."""

    untyped = True

    def __init__(self, source: Source, stream: IO[bytes], wanted: Iterable[str]) -> None:
        super().__init__("JSON Lines")
        self.source = source
        self._chunks = self._cut(stream)
        self._first = next(self._chunks)
        text, first_id = self._first
        lines = text.split(b"\n", HEAD_ROWS)[:HEAD_ROWS]
        keys = [key for record in self._records(lines, first_id) for key in record]
        late = [name for name in wanted if orjson.dumps(name) + b":" in text]
        self.columns = list(dict.fromkeys([*keys, *late]))

    def head(self, positions: list[int], rows: int) -> Cells:
        text, first_id = self._first
        return self._parse(b"\n".join(text.split(b"\n", rows)[:rows]), first_id, positions)

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        progress.begin(f"Reading {self.source.name}")
        for text, first_id in chain([self._first], self._chunks):

            def load(types: Types, mark: str, text: bytes = text, first: int = first_id) -> Cells:
                return self._parse(text, first, positions)

            yield Piece(load)

    def _cut(self, stream: IO[bytes]) -> Iterator[tuple[bytes, int]]:
        first_id = self.source.first_id + 1
        with self.source.reading():
            while text := stream.read(CHUNK_BYTES) + (end := stream.readline(limits.LINE_BYTES)):
                if len(end) == limits.LINE_BYTES:
                    raise DataError(
                        f"{self.source.name} has a line past the limit of "
                        f"{limits.LINE_BYTES >> 20} MB. JSON Lines has one object on each line."
                    )
                yield text.removeprefix(b"\xef\xbb\xbf"), first_id
                first_id += text.count(b"\n")

    def _records(self, lines: list[bytes], first_id: int) -> Iterator[dict[str, object]]:
        for row_id, line in enumerate(lines, first_id):
            try:
                record = orjson.loads(_nan_as_null(line)) if line.strip() else {}
            except orjson.JSONDecodeError:
                record = None
            if not isinstance(record, dict):
                raise DataError(
                    f"{self.source.place(row_id)}: this is not a JSON object. JSON Lines has one "
                    "whole object on each line; jq -c '.[]' makes that from an array."
                )
            yield record

    def _parse(self, text: bytes, first_id: int, positions: list[int]) -> Cells:
        schema = {self.columns[position]: pl.String for position in positions}
        with self.source.reading():
            try:
                frame = pl.read_ndjson(_nan_as_null(text), schema=schema)
            except pl.exceptions.PolarsError:
                list(self._records(text.split(b"\n"), first_id))  # Finds the line at fault.
                raise
        ids: range | pl.Series = range(first_id, first_id + frame.height)
        if frame.height < text.count(b"\n", 0, -1) + 1:
            ids = pl.Series([i for i, x in enumerate(text.split(b"\n"), first_id) if x.strip()])
        columns = dict(zip(positions, frame.get_columns(), strict=True))
        return Cells(columns, ids if isinstance(ids, range) else ids.to_numpy())


def _nan_as_null(text: bytes) -> bytes:
    """Python's json module writes NaN, which JSON lacks."""
    return (
        text.replace(b'": NaN', b'": null').replace(b'":NaN', b'":null') if b"NaN" in text else text
    )
