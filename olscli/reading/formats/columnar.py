"""Parquet and Arrow IPC: formats with typed columns that polars scans."""

from collections.abc import Iterable, Iterator

import polars as pl

from olscli import progress
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, Table

BATCH_CELLS = 1_500_000


def frame_pieces(
    frames: Iterable[pl.DataFrame], positions: list[int], first: int
) -> Iterator[Piece]:
    for whole in frames:
        for frame in whole.iter_slices(max(BATCH_CELLS // max(len(positions), 6), 1)):
            columns = dict(zip(positions, frame.get_columns(), strict=True))
            cells = Cells(columns, range(first, first + frame.height))
            first += frame.height
            progress.advance(frame.height)
            yield Piece(lambda types, mark, cells=cells: cells)  # type: ignore[misc]


class Columnar(Table):
    def __init__(self, format_: str, source: Source, frame: pl.LazyFrame) -> None:
        super().__init__(format_)
        source.unit = "row"
        self.source, self.frame = source, frame
        self.columns = frame.collect_schema().names()
        self.part: range | None = None  # the rows that a cluster's worker reads

    def rows(self) -> int:
        with self.source.reading():
            return int(self.frame.select(pl.len()).collect().item())

    def head(self, positions: list[int], rows: int) -> Cells:
        with self.source.reading():
            chosen = self.frame.select(pl.nth(positions))
            # Only text needs to be seen; reading nothing is much quicker.
            has_text = any(not t.is_numeric() for t in chosen.collect_schema().dtypes())
            frame = chosen.head(rows).collect() if has_text else chosen.clear().collect()
        ids = range(self.source.first_id + 1, self.source.first_id + 1 + frame.height)
        return Cells(dict(zip(positions, frame.get_columns(), strict=True)), ids)

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        part = self.part or range(self.rows())
        progress.begin(f"Reading {self.source.name}", len(part))
        chosen = self.frame.select(pl.nth(positions)).slice(part.start, len(part))
        with self.source.reading():
            # The one use of collect_batches, which polars marks as unstable.
            frames = chosen.collect_batches(chunk_size=BATCH_CELLS // max(len(positions), 12))
            yield from frame_pieces(frames, positions, self.source.first_id + 1 + part.start)
