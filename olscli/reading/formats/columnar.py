"""What the formats with typed columns share: they differ only in how they give batches."""

from collections.abc import Iterator

import polars as pl

from olscli import progress
from olscli.reading.formats.objects import Stored
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, RowIds, Table

BATCH_CELLS = 1_500_000


def cells_of(positions: list[int], columns: list[Stored], ids: RowIds) -> Cells:
    found = dict(zip(positions, columns, strict=True))
    stored = {at: column.numbers for at, column in found.items() if column.numbers is not None}
    return Cells({at: column.cells for at, column in found.items()}, ids, stored)


class Columnar(Table):
    repeatable = True

    def __init__(self, format_: str, source: Source) -> None:
        super().__init__(format_)
        source.unit = "row"
        self.source = source
        self.part: range | None = None  # the rows of a Parquet file that a cluster's worker reads

    def rows(self) -> int | None:
        """The number of rows, if that is known without reading them."""
        return None

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        """These columns, in batches of about `size` rows."""
        raise NotImplementedError

    def head(self, positions: list[int], rows: int) -> Cells:
        return next(self._cells(positions, rows))

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        progress.begin(f"Reading {self.source.name}", self.rows())
        for cells in self._cells(positions, max(BATCH_CELLS // max(len(positions), 12), 1)):
            progress.advance(len(cells.ids))
            yield Piece(lambda types, mark, cells=cells: cells)  # type: ignore[misc]

    def _cells(self, positions: list[int], size: int) -> Iterator[Cells]:
        """At least one batch, though it may have no rows."""
        first = start = self.source.first_id + 1 + (self.part.start if self.part else 0)
        with self.source.reading():
            for columns in self.batches(positions, size):
                if height := len(columns[0].cells):
                    yield cells_of(positions, columns, range(first, first + height))
                    first += height
        if first == start:
            nothing = Stored(pl.Series(dtype=pl.String))
            yield cells_of(positions, [nothing] * len(positions), range(0))
