"""One pass over a file's chunks: which of their records are rows of data, and on which lines.

Threads read and scan their chunks at once, each supposing that its chunk starts outside any quote.
Then they take turns, in the file's order, to learn their first line and to check their records.
Only that short step is serial, and nothing that it decides depends on where the chunks were cut.
"""

import codecs
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from olscli import progress
from olscli.reading.extent.footer import find_ending, may_be_cut_label
from olscli.reading.extent.laid_out import ROWS_AFTER_GAP, LaidOut
from olscli.reading.extent.rows import Row
from olscli.reading.text import checks
from olscli.reading.text.chunks import Chunk
from olscli.reading.text.decoding import encoding_of
from olscli.reading.text.records import Record, Records
from olscli.reading.text.scan import Layout, scan
from olscli.stats.arrays import Ints


class Pass:
    def __init__(
        self,
        table: LaidOut,
        headers: set[bytes],
        encoding: str | None,
        skipped: list[Row],
        judging: bool,
    ) -> None:
        """`headers` are as the file may spell it. `skipped` and `judging` are as in `LaidOut`."""
        self._table, self._headers, self._skipped, self._judging = table, headers, skipped, judging
        self._separator, self._width = table.separator or ",", len(table.columns)
        self.encoding = encoding
        self._line, self._rest = table.header.start, b"\n"
        self._above: list[Record] = []
        self._gap = -ROWS_AFTER_GAP - 1  # the last blank record, counted from the next chunk
        self._intruders: dict[str, Row] = {}
        self._counts: Counter[str] = Counter()
        self._turn: threading.Event | None = None
        # In some tables, blank lines or first cells such as #12 are too usual to be worth a look.
        rows = table.header.below
        self._spaced_out = len(rows) > 4 and rows[-1].line - rows[0].line > 1.5 * len(rows)
        self._labelled_with_hashes = any(
            row.cells[0].startswith("#") and not table.shape.is_comment(row) for row in rows
        )

    def task(self, chunk: Chunk) -> Callable[[], Records]:
        """Tasks may run at once, but must be started in the order that they were made."""
        before, self._turn = self._turn, threading.Event()
        return partial(self._run, chunk, before, self._turn)

    def _run(self, chunk: Chunk, before: threading.Event | None, done: threading.Event) -> Records:
        try:
            try:
                text = chunk.read()
                progress.advance(len(text))
                ended = text.endswith((b"\n", b"\r"))
                text = text if text.endswith(b"\n") else text + b"\n"
                layout = scan(text, self._separator)
            finally:
                if before:
                    before.wait()
            if len(self._rest) > 1:
                layout = scan(self._rest[:-1] + text, self._separator)
            self.encoding = self.encoding or (None if layout.ascii else encoding_of(text))
            return self._checked(layout, chunk.last, ended)
        finally:
            done.set()

    def _checked(self, layout: Layout, last: bool, ended: bool) -> Records:
        table, count = self._table, len(layout.fields)
        keep, blank = np.ones(count, bool), layout.blank()
        keep[blank] = False
        records = Records(layout, self._line, keep, self._separator, self.encoding, self._above)
        self._line, self._rest = records.end, layout.rest
        checks.check_quotes(table, records, last)
        ending = find_ending(records.upward(count), self._width) if last else None
        records.drop(ending.notes if ending else [])
        self._drop_intruders(records, np.append(self._after_gaps(blank, count), self._odd(layout)))
        checks.check_fields(table, records)
        if ending:
            records.drop(table.left_out(ending, records.upward(count), self._judging))
            if count and not ended:
                final = records.row(count - 1)
                if keep[-1] or (final in ending.notes and may_be_cut_label(final, ending.last)):
                    checks.check_whole(table, final)
            for reason, row in self._intruders.items() if self._judging else ():
                table.note_skipped([row], reason, "lines_among", self._counts[reason])
        else:
            self._above = records.last(2 * ROWS_AFTER_GAP)
        records.drop(self._skipped)
        return records

    def _drop_intruders(self, records: Records, suspects: Ints) -> None:
        """Only a few records can be comments or headers, so only those are split into cells."""
        for index in sorted(set(suspects.tolist())):
            if records.keep[index] and any((row := records.row(index)).cells):
                self._table.check_row(row, records.upward(index))
                if reason := self._table.skip_reason(row):
                    records.keep[index] = False
                    self._intruders.setdefault(reason, row)
                    self._counts[reason] += 1

    def _odd(self, layout: Layout) -> Ints:
        """The records that start like a comment, a file or the header."""
        starts = filter(None, (b"#", codecs.BOM_UTF8, *self._headers))
        hashes, *others = (layout.starting_with(start) for start in starts)
        if self._labelled_with_hashes:
            second = np.frombuffer(layout.text, np.uint8).take(layout.ends[hashes] + 2)
            hashes = hashes[(layout.fields[hashes] != self._width) | (second <= ord("#"))]
        return np.concatenate([hashes, *others])

    def _after_gaps(self, blank: Ints, count: int) -> Ints:
        gaps = np.append(self._gap, blank)
        self._gap = int(gaps[-1]) - count
        if self._spaced_out:
            return blank[:0]
        gaps = gaps[np.append(np.diff(gaps) > 1, True)]
        after = (gaps[:, None] + np.arange(1, ROWS_AFTER_GAP + 1)).ravel()
        return after[(after >= 0) & (after < count)]
