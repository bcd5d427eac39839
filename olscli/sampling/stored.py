"""Columns and batches in a form that a spool can hold."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from olscli.reading.reader import Batch
from olscli.reading.table import RowIds


class Packed(NamedTuple):
    """Numbers as they lie in memory, and anything else in Arrow's format."""

    name: str
    array: NDArray[Any]
    form: str  # whole, with gaps, or arrow

    @staticmethod
    def of(cells: pl.Series) -> "Packed":
        # NaN can stand for a gap only where it is not also a value.
        gaps_fit = cells.dtype == pl.Float64 and not (cells.has_nulls() and cells.is_nan().any())
        if gaps_fit or (cells.dtype == pl.Int64 and not cells.has_nulls()):
            return Packed(
                cells.name, cells.to_numpy(), "with gaps" if cells.has_nulls() else "whole"
            )
        buffer = cells.to_frame().write_ipc(None).getbuffer()
        return Packed(cells.name, np.frombuffer(buffer, np.uint8), "arrow")

    def series(self) -> pl.Series:
        if self.form == "arrow":
            return pl.read_ipc(self.array.tobytes()).to_series()
        return pl.Series(self.name, self.array, nan_to_null=self.form == "with gaps")


class PackedBatch(NamedTuple):
    columns: list[Packed]
    tokens: dict[str, Packed]  # of the raw cells, only how missing values were spelt
    ids: RowIds

    @staticmethod
    def of(batch: Batch, names: dict[str, str]) -> "PackedBatch":
        """`names` has the column's name for each field's id."""
        tokens = {}
        for cells in (cells for cells in batch.frame if cells.has_nulls()):
            raw = batch.raw[name := names[cells.name]]
            spelt = raw.zip_with(cells.is_null(), raw.clear(1)) if raw.dtype == pl.String else raw
            tokens[name] = Packed.of(spelt)
        return PackedBatch([Packed.of(cells) for cells in batch.frame], tokens, batch.ids)

    def frame(self, ids: set[str]) -> list[pl.Series]:
        return [column.series() for column in self.columns if column.name in ids]

    def batch(self) -> Batch:
        raw = {name: tokens.series() for name, tokens in self.tokens.items()}
        # Copies, since a view that lived on in a block would keep a file descriptor open.
        columns = [c._replace(array=c.array.copy()).series() for c in self.columns]
        return Batch(pl.DataFrame(columns), raw, copy(self.ids), [])
