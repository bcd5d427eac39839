"""A chunk's records, with their lines in the file."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from olscli.reading.extent.rows import Row
from olscli.reading.text.dialect import cells_of
from olscli.reading.text.scan import Layout
from olscli.reading.text.tidying import INCH_MARK
from olscli.stats.arrays import Mask


class Record(NamedTuple):
    text: bytes
    line: int
    end: int


class Records(NamedTuple):
    layout: Layout
    line: int  # of the first
    keep: Mask  # those that are data
    separator: str
    encoding: str | None
    above: list[Record]  # the last of the chunk before, upward

    @property
    def end(self) -> int:
        return self.line + int(self.layout.lines[-1])

    def row(self, index: int) -> Row:
        return self._split(self._record(index))

    def upward(self, index: int) -> Iterator[Row]:
        """The rows above a record, from the nearest."""
        return (row for row in map(self._split, self._upward(index)) if any(row.cells))

    def last(self, count: int) -> list[Record]:
        return list(islice(self._upward(len(self.keep)), count))

    def on_line(self, line: int) -> int:
        return int(np.searchsorted(self.layout.lines, line - self.line))

    def drop(self, rows: list[Row]) -> None:
        for row in rows:
            if self.line <= row.line < self.end:
                self.keep[self.on_line(row.line)] = False

    def _record(self, index: int) -> Record:
        first, end = self.layout.lines[index : index + 2].tolist()
        return Record(self.layout.record(index), self.line + first, self.line + end)

    def _upward(self, index: int) -> Iterator[Record]:
        return chain((self._record(at) for at in range(index)[::-1] if self.keep[at]), self.above)

    def _split(self, record: Record) -> Row:
        text = record.text.decode(self.encoding or "utf-8", "replace").lstrip("\ufeff")
        cells = cells_of(text.replace(chr(INCH_MARK), '"'), self.separator)
        return Row(cells or [""], record.line, record.end)
