"""One pass over a file's chunks: which of their records are rows of data, and on which lines.

Threads read and scan their chunks at once, each supposing that its chunk starts outside any quote.
Then they take turns, in the file's order, to learn their first line and to check their records.
Only that short step is serial, and nothing that it decides depends on where the chunks were cut.
"""

import codecs
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from olscli import limits, progress
from olscli.errors import DataError
from olscli.phrases import counted
from olscli.reading.extent.footer import find_ending, may_be_cut_label
from olscli.reading.extent.laid_out import ROWS_AFTER_GAP, LaidOut
from olscli.reading.extent.rows import Row
from olscli.reading.text.chunks import Chunk, too_long
from olscli.reading.text.decoding import encoding_of
from olscli.reading.text.dialect import ALIGNED, cells_of
from olscli.reading.text.scan import Layout, scan
from olscli.reading.text.tidying import INCH_MARK
from olscli.stats.arrays import Ints, Mask


class Records(NamedTuple):
    layout: Layout
    line: int  # of the first
    keep: Mask  # those that are data
    separator: str
    encoding: str | None
    above: list[Row]  # the last rows of the chunk before, upward

    def row(self, index: int) -> Row:
        text = self.layout.record(index).decode(self.encoding or "utf-8", "replace")
        cells = cells_of(text.lstrip("\ufeff").replace(chr(INCH_MARK), '"'), self.separator)
        first, end = self.layout.lines[index : index + 2].tolist()
        return Row(cells or [""], self.line + first, self.line + end)

    def upward(self, index: int) -> Iterator[Row]:
        """The rows above a record, from the nearest."""
        rows = (self.row(at) for at in range(index - 1, -1, -1) if self.keep[at])
        return chain((row for row in rows if any(row.cells)), self.above)

    def on_line(self, line: int) -> int:
        return int(np.searchsorted(self.layout.lines, line - self.line))

    def drop(self, rows: list[Row]) -> None:
        for row in rows:
            if self.line <= row.line < self.line + self.layout.lines[-1]:
                self.keep[self.on_line(row.line)] = False


class Pass:
    def __init__(
        self,
        table: LaidOut,
        header: bytes,
        encoding: str | None,
        skipped: list[Row],
        judging: bool,
    ) -> None:
        """`header` is as the file spells it. `skipped` and `judging` are as in `LaidOut`."""
        self._table, self._header, self._skipped, self._judging = table, header, skipped, judging
        self._separator, self._width = table.separator or ",", len(table.columns)
        self.encoding = encoding
        self._line, self._rest = table.header.start, b"\n"
        self._above: list[Row] = []
        self._intruders: dict[str, Row] = {}
        self._counts: Counter[str] = Counter()
        self._turn: threading.Event | None = None

    def task(self, chunk: Chunk) -> Callable[[], Records]:
        """Tasks may run at once, but must be started in the order that they were made."""
        before, self._turn = self._turn, threading.Event()
        return partial(self._run, chunk, before, self._turn)

    def _run(self, chunk: Chunk, before: threading.Event | None, done: threading.Event) -> Records:
        try:
            try:
                text = chunk.read()
                progress.advance(len(text))
                ended = text.endswith(b"\n")
                text = text if ended else text + b"\n"
                layout = scan(text, self._separator)
            finally:
                if before:
                    before.wait()
            if len(self._rest) > 1:
                layout = scan(self._rest[:-1] + text, self._separator)
            self.encoding = self.encoding or encoding_of(text)
            return self._checked(layout, chunk.last, ended)
        finally:
            done.set()

    def _checked(self, layout: Layout, last: bool, ended: bool) -> Records:
        keep, blank = np.ones(len(layout.fields), bool), layout.blank()
        keep[blank] = False
        records = Records(layout, self._line, keep, self._separator, self.encoding, self._above)
        self._line, self._rest = self._line + int(layout.lines[-1]), layout.rest
        self._check_quotes(records, last)
        ending = find_ending(records.upward(len(keep)), self._width) if last else None
        records.drop(ending.notes if ending else [])
        self._drop_intruders(records, blank)
        if ending is None:
            self._check_fields(records)
            self._above = list(islice(records.upward(len(keep)), ROWS_AFTER_GAP))
        else:
            self._check_fields(records)
            records.drop(self._table.left_out(ending, records.upward(len(keep)), self._judging))
            if not ended and len(keep):
                final = records.row(len(keep) - 1)
                if keep[-1] or (final in ending.notes and may_be_cut_label(final, ending.last)):
                    self._check_whole(final)
            for reason, row in self._intruders.items() if self._judging else ():
                self._table.note_skipped([row], reason, "lines_among", self._counts[reason])
        records.drop(self._skipped)
        return records

    def _check_quotes(self, records: Records, last: bool) -> None:
        layout, place, shape = records.layout, self._table.place, self._table.shape
        if layout.stray is not None:
            raise DataError(
                f"{place(records.line + layout.stray)}: a stray quote would join cells or rows. "
                'Remove it, or write the cell in quotes with that one doubled: "5"" nail".'
            )
        for index in layout.rowlike.tolist():
            lines = layout.record(index).decode(errors="replace").replace('"', "").split("\n")
            rows = [Row(cells_of(line, self._separator), 0, 0) for line in lines if line.strip()]
            # An address may have commas, but it has no numbers where the table has them.
            fit = [
                len(row.cells) >= self._width and (shape.fits(row) or not shape.numeric)
                for row in rows
            ]
            if len(rows[0].cells) >= self._width and 2 * sum(fit[1:]) >= max(len(fit) - 1, 1):
                raise DataError(
                    f"{place(records.row(index).line)}: a quote opens here and closes "
                    f"{counted(len(lines) - 1, 'line')} below, swallowing the rows between. "
                    "Remove or close the quote."
                )
        if len(layout.rest) > limits.LINE_BYTES:
            raise too_long(place(self._line))
        if last and len(layout.rest) > 1:
            raise DataError(
                f"{place(self._line)}: a quote opens here and never closes. Remove or close it."
            )

    def _drop_intruders(self, records: Records, blank: Ints) -> None:
        """Only a few records can be comments or headers, so only those are split into cells."""
        layout, keep, table = records.layout, records.keep, self._table
        starts = filter(None, (b"#", codecs.BOM_UTF8, self._header))
        suspects = [layout.starting_with(start) for start in starts]
        if len(suspects[0]) > 100:  # Labels such as #12 or #N/A, in rows as wide as any.
            second = np.frombuffer(layout.text, np.uint8).take(layout.ends[suspects[0]] + 2)
            ordinary = (layout.fields[suspects[0]] == self._width) & (second > ord("#"))
            suspects[0] = suspects[0][~ordinary]
        below = table.header.below
        spaced_out = len(below) > 4 and below[-1].line - below[0].line > 1.5 * len(below)
        if not spaced_out and (len(blank) or records.above):
            gaps = np.append(blank[np.diff(blank, append=-1) != 1], [-1] * bool(records.above))
            suspects.append((gaps[:, None] + np.arange(1, ROWS_AFTER_GAP + 1)).ravel())
        for index in sorted({int(at) for found in suspects for at in found if at < len(keep)}):
            if keep[index] and any((row := records.row(index)).cells):
                table.check_row(row, records.upward(index))
                if reason := table.skip_reason(row):
                    keep[index] = False
                    self._intruders.setdefault(reason, row)
                    self._counts[reason] += 1

    def _check_fields(self, records: Records) -> None:
        """Refuse a row whose cells may not be under their own headings."""
        width, fields, aligned = self._width, records.layout.fields, self._separator in ALIGNED
        if (fields == width).all():
            return
        filled = fields - records.layout.trailing_separators()
        if aligned:
            fields, wrong = filled, filled != width
        else:
            # Spare separators are harmless, unless rows with an empty last cell show that they
            # could be such rows with their cells shifted.
            widths = [len(row.cells) for row in self._table.header.below if not row.cells[-1]]
            gaps = widths.count(width) >= max(sum(count > width for count in widths) / 4, 1)
            wrong = (fields if gaps else filled) > width
        for index in np.flatnonzero(wrong & records.keep)[:1].tolist():
            row = records.row(index)
            self._table.check_row(row, records.upward(index), suspect=True)
            advice = "Write NA in empty cells, and put" if aligned else "Put"
            raise DataError(
                f"{self._table.place(row.line)}: the row has "
                f"{counted(int(fields[index]), 'field')}, but the table has {width}. "
                f"{advice} quotes around any cell that holds the separator."
            )

    def _check_whole(self, final: Row) -> None:
        """Refuse a last row without a line end that is shorter than the others."""
        others = [
            len(row.cells) for row in self._table.header.below if row.has_number and row != final
        ]
        if len(final.cells) < min([self._width, *others]):
            raise DataError(
                f"{self._table.place(final.line)}: the last row has "
                f"{counted(len(final.cells), 'field')} of {self._width} and no line end, so the "
                "file is cut off. Download or export it again, or read the rows above with "
                f"--lines {self._table.first_line or ''}:{final.line - 1}"
            )
