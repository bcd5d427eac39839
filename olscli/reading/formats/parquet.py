"""Parquet, read page by page, so that memory does not grow with the size of a row group."""

from base64 import b64decode
from collections.abc import Iterator
from itertools import accumulate
from typing import IO

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from olscli.reading.formats.arrow import column_from
from olscli.reading.formats.columnar import Columnar
from olscli.reading.formats.objects import Stored
from olscli.reading.sources import Source


class Parquet(Columnar):
    def __init__(self, source: Source, file: IO[bytes]) -> None:
        super().__init__("Parquet", source)
        self._file = ParquetFile(
            file,
            buffer_size=1 << 18,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Nanoseconds end in the year 2262.
            page_checksum_verification=True,
            arrow_extensions_enabled=True,
        )
        self.columns = self._file.schema_arrow.names
        # pyarrow gives a dictionary back only if it holds text. The writer's schema knows the rest.
        written = (self._file.metadata.metadata or {}).get(b"ARROW:schema")
        fields = pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else []
        self._categories = {field.name for field in fields if pa.types.is_dictionary(field.type)}

    def rows(self) -> int:
        return self._file.metadata.num_rows

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        metadata, part = self._file.metadata, self.part or range(self.rows())
        sizes = (metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))
        edges = list(accumulate(sizes, initial=0))
        groups = [
            at
            for at, edge in enumerate(edges[:-1])
            if edge < part.stop and edges[at + 1] > part.start
        ]
        if not groups:
            return
        names, first = [self.columns[at] for at in positions], edges[groups[0]]
        # A name may be repeated, and then selects all its columns.
        repeats = [self.columns[:at].count(self.columns[at]) for at in positions]
        distinct, threads = list(dict.fromkeys(names)), len(part) > size
        for batch in self._file.iter_batches(size, groups, distinct, use_threads=threads):
            start, stop = max(part.start - first, 0), part.stop - first
            first += len(batch)
            batch, schema = batch[start:stop], batch.schema
            found = [
                schema.get_all_field_indices(n)[r] for n, r in zip(names, repeats, strict=True)
            ]
            yield [
                column_from(batch.column(at), schema.field(at), name in self._categories)
                for at, name in zip(found, names, strict=True)
            ]
            if first >= part.stop:
                return
