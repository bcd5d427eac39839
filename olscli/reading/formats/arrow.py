"""Arrow IPC files and streams, and the step from any Arrow batch to columns."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl
import pyarrow as pa

from olscli.reading.formats.columnar import Columnar
from olscli.reading.formats.extensions import ordinary
from olscli.reading.formats.objects import Stored, column_of
from olscli.reading.sources import Source

# polars panics at these: zones that are offsets, calendar intervals, and some rare layouts.
_NOT_IN_POLARS = re.compile(r"tz=[-+]|_interval\b|decimal256|_union<|run_end_encoded<|list_view<")
_UUID = r"(.{8})(.{4})(.{4})(.{4})(.{12})"
_END = b"\xff\xff\xff\xff\0\0\0\0"


def column_from(array: Any, field: Any, category: bool = False) -> Stored:
    type_ = array.type
    category = category or pa.types.is_dictionary(type_)
    if _NOT_IN_POLARS.search(str(type_)):
        if pa.types.is_timestamp(type_):
            array = array.view(pa.timestamp(type_.unit, "UTC"))
        else:
            array = column_of(array.to_pylist()).cells.to_arrow()
        field = pa.field("", array.type)
    # The field carries the name of an extension type that pyarrow has not been told of.
    batch = pa.RecordBatch.from_arrays([array], schema=pa.schema([field.with_type(array.type)]))
    cells = pl.DataFrame(batch).to_series()
    if isinstance(type_, pa.UuidType):  # polars takes it for plain bytes.
        cells = cells.bin.encode("hex").str.replace(_UUID, "$1-$2-$3-$4-$5")
    return ordinary(cells, category)


def gathered(batches: Iterable[Any], size: int) -> Iterator[list[Stored]]:
    """Batches of `size` rows, from ones that may be much smaller or larger."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        if rows >= size:
            yield from _sliced(held, size)
            held, rows = [], 0
    if rows:
        yield from _sliced(held, size)


def _sliced(batches: list[Any], size: int) -> Iterator[list[Stored]]:
    whole = batches[0] if len(batches) == 1 else pa.concat_batches(batches)
    for start in range(0, len(whole), size):
        batch = whole.slice(start, size)
        yield list(map(column_from, batch.columns, batch.schema))


class Arrow(Columnar):
    def __init__(self, format_: str, source: Source, file: IO[bytes]) -> None:
        super().__init__(format_, source)
        self._file = file
        self.columns = self._open([]).schema.names
        # A stream that is cut between two batches would read as a shorter one.
        file.seek(-len(_END), io.SEEK_END)
        if format_ == "Arrow stream" and file.read() != _END:
            raise EOFError("its stream has no end")

    def _open(self, positions: list[int]) -> Any:
        self._file.seek(0)
        open_ = pa.ipc.open_file if self.format == "Arrow IPC" else pa.ipc.open_stream
        return open_(self._file, options=pa.ipc.IpcReadOptions(included_fields=positions))

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        reader = self._open(stored := sorted(positions))
        if self.format == "Arrow IPC":
            reader = map(reader.get_batch, range(reader.num_record_batches))
        order = [stored.index(at) for at in positions]
        return gathered((batch.select(order) for batch in reader), size)
