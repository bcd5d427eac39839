"""CSV and its relatives. The dialect is decided from the first lines, and never changes."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import IO

import polars as pl

from olscli import limits, progress
from olscli.errors import DataError
from olscli.reading.extent.laid_out import LaidOut
from olscli.reading.extent.rows import Row
from olscli.reading.names import Wanted
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, Types, check_width
from olscli.reading.text import chunks
from olscli.reading.text.decoding import not_text
from olscli.reading.text.dialect import SEPARATORS, Lines, find_dialect
from olscli.reading.text.parsing import parse, verbatim
from olscli.reading.text.passes import Pass
from olscli.reading.text.records import Records
from olscli.reading.text.scan import scan
from olscli.spec import Reading

_CHUNK_ROWS = 300_000
_TOP_LINES = limits.LINES_ABOVE_HEADER + 20


class Delimited(LaidOut):
    separator: str
    head_at_hand = True

    def __init__(self, source: Source, stream: IO[bytes], reading: Reading, wanted: Wanted) -> None:
        self._text = text = chunks.Text(source, stream, reading.encoding)
        self.encoding, self.repeatable = text.encoding, text.repeatable
        self._scanned_as = "utf-8" if text.recoded else text.encoding
        top = _top_lines(text, reading)
        self.separator, header = find_dialect(self._decoded(top, source), reading, wanted)
        if not header.columns:
            after = " after --skip-rows" if reading.skip_rows else ""
            raise DataError(f"{source.name} is empty{after}.")
        super().__init__("delimited text", source, reading, header)
        self._row_bytes = sum(map(len, top.values())) // len(top) + 1
        self._headers = set[bytes]()  # the ways that it may be spelt if it comes again
        if header.row:
            own = top[header.row.line].rstrip(b"\r")
            if b" " in own:  # The scan takes out padding.
                own = scan(b"\n%b\n" % own, self.separator).text[1:-1]
            cells = own.replace(b'"', b"").split(mark := self.separator.encode())
            self._headers = {own, mark.join(cells), mark.join(b'"%b"' % cell for cell in cells)}

    def details(self) -> dict[str, object]:
        return {
            "encoding": self.encoding or "utf-8",
            "separator": SEPARATORS.get(self.separator, self.separator),
            **super().details(),
        }

    def first_cells(self, position: int) -> list[str]:
        return [row.cells[position] for row in self.header.below[:20] if position < len(row.cells)]

    def head(self, positions: list[int], rows: int) -> Cells:
        self.check_start()
        cells = parse(self._head, dict.fromkeys(positions, pl.String()), ".", self.source)
        return Cells({at: cells[:rows] for at, cells in cells.columns.items()}, cells.ids[:rows])

    @cached_property
    def _head(self) -> Records:
        reading = self._pass([], judging=False)
        for chunk in self._text.head(self.header.start, self.last_line):
            if (records := reading.task(chunk)()).keep.any():
                break
        return records

    def _pass(self, skipped: list[Row], judging: bool) -> Pass:
        return Pass(self, self._headers, self._scanned_as, skipped, judging)

    def _pieces(self, positions: list[int], skipped: list[Row], judging: bool) -> Iterator[Piece]:
        state = None if self.source.compression else self.source.state
        progress.begin(f"Reading {self.source.name}", state[0] if state else None)
        # Each column costs some time in every chunk, so many columns get fewer chunks.
        size = min(chunks.CHUNK_BYTES, _CHUNK_ROWS * self._row_bytes) << (len(positions) > 100)
        reading = self._pass(skipped, judging)
        for chunk in self._text.chunks(self.header.start, self.last_line, size):
            task = cache(reading.task(chunk))
            yield Piece(partial(self._load, task), partial(self._verbatim, task))

    def _verbatim(self, task: Callable[[], Records]) -> pl.Series | None:
        return verbatim(task(), len(self.columns))

    def _load(self, task: Callable[[], Records], types: Types, mark: str) -> Cells:
        records = task()
        self.encoding = self.encoding or records.encoding

        def check(row_id: int) -> None:
            index = records.on_line(row_id - self.source.first_id)
            self.check_row(records.row(index), records.upward(index), suspect=True)

        return parse(records, types, mark, self.source)._replace(check=check)

    def _decoded(self, top: dict[int, bytes], source: Source) -> Lines:
        """A byte that is not text is refused later, by line, if its cell is read."""
        encoding = self._scanned_as or "utf-8"
        lines = [(n, line.decode(encoding, "replace").rstrip("\r")) for n, line in top.items()]
        if "".join(line for _, line in lines[:5]).count("\0") > 1:
            raise not_text(source.name, self.encoding)
        for _, line in lines[:1]:  # before it is split
            check_width(source, max(map(line.count, ",;\t|")))
        return lines


def _top_lines(text: chunks.Text, reading: Reading) -> dict[int, bytes]:
    """The file's first lines, and any that may be the header of --lines, by number."""
    first, last = reading.lines or (None, None)
    starts = [(reading.skip_rows or 0) + 1]
    if first:
        starts += [max(first - limits.LINES_ABOVE_HEADER, starts[0]), max(first, starts[0])]
    lines: dict[int, bytes] = {}
    for start in starts:
        lines |= enumerate(text.top(start, last, _TOP_LINES), start)
    if first and starts[1] > starts[0] + _TOP_LINES:
        lines |= text.after_gaps(starts[0], starts[1])
    return dict(sorted(lines.items()))
