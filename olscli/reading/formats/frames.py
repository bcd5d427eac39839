"""Data in memory: a polars or pandas frame, or a dict of columns."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from olscli.errors import UsageError
from olscli.phrases import counted, quoted
from olscli.reading.formats.columnar import Columnar
from olscli.reading.formats.extensions import ordinary
from olscli.reading.formats.objects import Stored, column_of
from olscli.reading.sources import Frame


def open_frame(source: Frame) -> Columnar:
    data = source.frame
    if isinstance(data, pl.LazyFrame):
        return Lazy(source)
    if isinstance(data, pl.DataFrame):
        return Columns(source, [(cells.name, cells) for cells in data])
    if _is_pandas(data, "DataFrame"):
        index = data.index
        named = [name for name in index.names if name is not None and name not in data.columns]
        return Columns(source, [*((n, index.get_level_values(n)) for n in named), *data.items()])
    if isinstance(data, Mapping):
        return Columns(source, list(data.items()))
    raise UsageError(
        "The data must be a path, a polars or pandas data frame, or a dict of columns, "
        f"not {quoted(type(data).__name__)}."
    )


class Lazy(Columnar):
    def __init__(self, source: Frame) -> None:
        super().__init__("data frame", source)
        self._frame = source.frame
        self.columns = self._frame.collect_schema().names()

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        # The one use of collect_batches, which polars marks as unstable.
        for frame in self._frame.select(pl.nth(positions)).collect_batches(chunk_size=size):
            yield [ordinary(cells) for cells in frame]


class Columns(Columnar):
    def __init__(self, source: Frame, columns: list[tuple[Any, Any]]) -> None:
        super().__init__("data frame", source)
        self.columns = [_name(name) for name, _ in columns]
        self._values = [values for _, values in columns]
        if not columns:
            raise UsageError("The data frame has no columns.")
        for name, values in zip(self.columns, self._values, strict=True):
            listed = isinstance(values, Sequence) and not isinstance(values, str | bytes)
            if not listed and len(getattr(values, "shape", ())) != 1:
                raise UsageError(f"Column {quoted(name)} must be a list, or an array of one axis.")
            if len(values) != self.rows():
                raise UsageError(
                    f"Column {quoted(name)} has {counted(len(values), 'value')}, but "
                    f"{quoted(self.columns[0])} has {self.rows():,}."
                )
        # pandas would match these by their index; here they would be matched by position.
        indexes = [values.index for values in self._values if _is_pandas(values, "Series")]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise UsageError("The columns' indexes differ. Join them in a pandas.DataFrame first.")

    def rows(self) -> int:
        return len(self._values[0])

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        columns = [self._values[at] for at in positions]
        columns = [
            c.array if _is_pandas(c, "Series") or _is_pandas(c, "Index") else c for c in columns
        ]
        for start in range(0, self.rows(), size):
            yield [_converted(values[start : start + size]) for values in columns]


def _is_pandas(value: object, class_: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], class_))


def _name(label: object) -> str:
    """pandas names a column by a tuple if the header has several levels."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _converted(values: Any) -> Stored:
    if isinstance(values, pl.Series):
        return ordinary(values)
    if _is_pandas(values, "Categorical"):
        levels = _converted(values.categories.array).cells
        codes = pl.Series(values.codes).replace(-1, None)
        return ordinary(levels.gather(codes), category=True)
    if hasattr(values, "__arrow_array__") or getattr(values, "tz", None):
        import pyarrow as pa

        from olscli.reading.formats.arrow import column_from

        array = pa.array(values)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        return column_from(array, pa.field("", array.type))
    if not hasattr(values, "dtype") or np.ma.is_masked(values):
        return column_of(values.tolist() if hasattr(values, "tolist") else list(values))
    array = np.asarray(values)
    if array.dtype.kind in "Mm" and np.datetime_data(array.dtype)[0] != "ns":
        array = array.astype(f"{array.dtype.kind}8[us]")
    if array.dtype.kind in "biufMm":
        native = np.float64 if array.itemsize > 8 else array.dtype.newbyteorder("=")
        return Stored(pl.Series(array.astype(native, copy=False)))
    return column_of(array.tolist())
