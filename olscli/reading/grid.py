"""A sheet's cells as a table. They keep their types; only text is interpreted."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from olscli import limits
from olscli.reading.extent.footer import find_ending
from olscli.reading.extent.header import find_header
from olscli.reading.extent.laid_out import ROWS_AFTER_GAP, LaidOut
from olscli.reading.extent.rows import Row
from olscli.reading.formats.columnar import cells_of
from olscli.reading.formats.objects import column_of, spelt
from olscli.reading.names import Wanted
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, Types
from olscli.spec import Reading

PIECE_ROWS = 100_000


class Grid(LaidOut):
    head_at_hand = repeatable = True

    def __init__(
        self,
        format_: str,
        source: Source,
        rows: Sequence[Sequence[object]],
        reading: Reading,
        wanted: Wanted,
    ) -> None:
        source.unit = "row"
        first, last = reading.lines or (None, None)
        self._rows = rows[:last]
        lines = range((reading.skip_rows or 0) + 1, len(self._rows) + 1)
        self._filled = [line for line in lines if any(map(_is_filled, rows[line - 1]))]
        top = int(np.searchsorted(self._filled, first or 1)) + limits.LINES_ABOVE_HEADER
        header = find_header([self._row(line) for line in self._filled[:top]], reading, wanted)
        super().__init__(format_, source, reading, header)

    def head(self, positions: list[int], rows: int) -> Cells:
        self.check_start()
        return self._cells(self._lines([], judging=False)[:rows], positions)

    def _pieces(self, positions: list[int], skipped: list[Row], judging: bool) -> Iterator[Piece]:
        def load(lines: list[int], types: Types, mark: str) -> Cells:
            return self._cells(lines, positions)

        lines = self._lines(skipped, judging)
        for start in range(0, len(lines), PIECE_ROWS):
            yield Piece(partial(load, lines[start : start + PIECE_ROWS]))

    def _row(self, line: int) -> Row:
        return Row(
            [" ".join((spelt(cell) or "").split()) for cell in self._rows[line - 1]], line, line + 1
        )

    def _upward(self, lines: list[int]) -> Iterator[Row]:
        return map(self._row, reversed(lines))

    def _lines(self, skipped: list[Row], judging: bool) -> list[int]:
        ending = find_ending(self._upward(self._body), self.shape.width)
        left_out = self.left_out(ending, self._upward(self._body), judging)
        others = {row.line for row in (*skipped, *left_out)}
        return [line for line in self._body if line not in others]

    @cached_property
    def _body(self) -> list[int]:
        """The rows below the header, without comments and repeated headers."""
        lines = [line for line in self._filled if line >= self.header.start]
        notes = find_ending(self._upward(lines), self.shape.width).notes
        body: list[int] = []
        skipped: dict[str, list[Row]] = {}
        for line in lines[: len(lines) - len(notes)]:
            recent = next(islice(reversed(body), ROWS_AFTER_GAP - 1, None), 0)
            if line - recent > ROWS_AFTER_GAP or self._may_intrude(line):
                row = self._row(line)
                reason = self.skip_reason(row)
                self.check_row(row, self._upward(body), suspect=not reason)
                if reason:
                    skipped.setdefault(reason, []).append(row)
                    continue
            body.append(line)
        for reason, rows in skipped.items():
            self.note_skipped(rows, reason, "lines_among")
        return [*body, *(row.line for row in notes)]

    def _may_intrude(self, line: int) -> bool:
        """A quick test that rules out nearly every row of data."""
        cells, header = self._rows[line - 1], self.header.row
        again = header is not None and cells[0] == self._rows[header.line - 1][0]
        comment = isinstance(cells[0], str) and cells[0].startswith("#")
        return again or comment or not any(isinstance(cell, int | float) for cell in cells)

    def _cells(self, lines: list[int], positions: list[int]) -> Cells:
        rows = [self._rows[line - 1] for line in lines]
        columns = [
            column_of([row[at] if at < len(row) and row[at] != "" else None for row in rows])
            for at in positions
        ]
        return cells_of(positions, columns, np.array(lines, np.int64) + self.source.first_id)


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None
