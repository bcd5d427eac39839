"""CSV and its relatives, cut into chunks of whole records that polars parses independently."""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from olscli import limits, progress
from olscli.errors import DataError
from olscli.phrases import counted, quoted
from olscli.reading.sources import Source
from olscli.reading.table import Cells, Piece, RowIds, Table, Types, check_width
from olscli.reading.text.decoding import Decoder, not_text
from olscli.reading.text.footer import TAIL_BYTES, split_ending
from olscli.reading.text.header import SEPARATORS, Wanted, find_dialect
from olscli.reading.text.scan import Layout, scan, single_spaced
from olscli.results import Note
from olscli.spec import Reading

CHUNK_BYTES = 8 << 20
_CHUNK_ROWS = 300_000


class Chunk(NamedTuple):
    layout: Layout
    first_id: int
    summary_label: str | None


class Delimited(Table):
    untyped = True

    def __init__(self, source: Source, stream: IO[bytes], reading: Reading, wanted: Wanted) -> None:
        super().__init__("delimited text")
        self.source = source
        self._decoder = Decoder(source, stream, reading.encoding)
        pieces = iter(self._decoder)
        skipped = reading.skip_rows or 0
        start = self._first_lines(pieces, skipped)
        *lines, _ = start.split(b"\n", limits.LINES_ABOVE_HEADER + 20)
        try:
            text = [line.decode().rstrip("\r") for line in lines]
        except UnicodeError:
            raise not_text(source.name, self._decoder.encoding) from None
        if "".join(text[:5]).count("\0") > 1:
            raise not_text(source.name, self._decoder.encoding)
        check_width(source, max(map((text or [""])[0].count, ",;\t|")))  # before it is split
        self.dialect = dialect = find_dialect(text or [""], reading, wanted)
        self.columns, self.separator = dialect.columns, dialect.separator
        if not self.columns:
            raise DataError(f"{source.name} is empty{' after --skip-rows' if skipped else ''}.")
        self._header_line = skipped + dialect.above + 1 if reading.header else None
        self._note_left_out(text[: dialect.above], "above the table", "lines_above")
        row_bytes = sum(map(len, lines)) // len(lines) + 1
        self._decoder.piece_bytes = min(CHUNK_BYTES, _CHUNK_ROWS * row_bytes)
        self._next_id = source.first_id + skipped + dialect.start + 1
        body = start[sum(len(line) + 1 for line in lines[: dialect.start]) :]
        self._chunks = self._cut(chain([body], pieces))
        self._first = next(self._chunks)

    def details(self) -> dict[str, object]:
        if self.source.unit == "row":  # a spreadsheet, whose text is of olscli's own making
            return {"header_line": self._header_line}
        return {
            "encoding": codecs.lookup(self._decoder.encoding or "utf-8").name,
            "separator": SEPARATORS.get(self.dialect.separator, self.separator),
            "header_line": self._header_line,
        }

    def head(self, positions: list[int], rows: int) -> Cells:
        layout, first_id, _ = self._first
        ends = layout.ends[: rows + 1]
        layout = layout._replace(text=layout.text[: ends[-1] + 1], ends=ends)
        types = dict.fromkeys(positions, pl.String())
        return self._parse(layout, first_id, types, ".")

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        state = None if self.source.compression else self.source.state
        progress.begin(f"Reading {self.source.name}", state[0] if state else None)
        if len(positions) > 100:  # Each column costs some time in every chunk, so cut fewer.
            self._decoder.piece_bytes *= 2
        for layout, first_id, label in chain([self._first], self._chunks):
            progress.advance(len(layout.text))
            yield Piece(partial(self._parse, layout, first_id), label)

    def _first_lines(self, pieces: Iterator[bytes], skip: int) -> bytes:
        text = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        while True:
            *skipped, text = text.split(b"\n", skip)
            skip -= len(skipped)
            self._check_length(len(text) - text.rfind(b"\n"), f"{self.source.name}, near its top")
            enough = not skip and len(text) > 2 * TAIL_BYTES and len(text.split(b"\n", 20)) > 20
            if enough or len(text) > 2 * limits.LINE_BYTES:
                return text
            if (piece := next(pieces, None)) is None:
                return b"" if skip else text + b"\n"
            text += piece

    def _cut(self, pieces: Iterator[bytes]) -> Iterator[Chunk]:
        """Chunks of records. The last lines are held back, as they may prove to be a footer."""
        held = b"\n"
        for piece in pieces:
            if self._decoder.finished:
                held += piece
                self._check_length(len(held) - held.rfind(b"\n", 0, -1), self._place(0))
                continue
            if cut := piece.rfind(b"\n", 0, max(len(piece) - TAIL_BYTES, 0)) + 1:
                layout, held = self._scan(b"".join((held, memoryview(piece)[:cut])))
                if len(layout.fields):
                    yield self._checked(layout)
            held += piece[cut:]
            self._check_length(len(held), self._place(0))
        ending = split_ending(held if held.endswith(b"\n") else held + b"\n", self.dialect)
        self._note_left_out(ending.notes, "below the table", "lines_below")
        for text, label in ((ending.data, None), *ending.summaries):
            layout, held = self._scan(text)
            chunk = self._checked(layout, label)
            if len(held) > 1:
                raise DataError(
                    f"{self._place(0)}: a quote opens here and never closes. Remove or close it."
                )
            yield chunk

    def _place(self, line: int) -> str:
        return self.source.place(self._next_id + line)

    def _scan(self, text: bytes) -> tuple[Layout, bytes]:
        separator = self.dialect.separator
        if separator in (" ", "  "):
            text, separator = single_spaced(text, separator), " \t"[len(separator) - 1]
        return scan(text, ord(separator), self._place)

    def _check_length(self, length: int, place: str) -> None:
        if length > limits.LINE_BYTES:
            raise DataError(
                f"{place}: a line runs past the limit of {limits.LINE_BYTES >> 20} MB. "
                "Either a quote never closes, or the file is not a table."
            )

    def _checked(self, layout: Layout, label: str | None = None) -> Chunk:
        """Refuse a row whose cells may not be under their own headings."""
        width, fields = len(self.columns), layout.fields
        aligned = self.separator in (" ", "  ")
        if (fields != width).any():
            trailing, blank = layout.trailing_separators(), layout.blank()
            spare = (fields > width) & (fields - trailing <= width)
            # Spare separators are harmless, unless rows with an empty last cell show that they
            # could be such rows with their cells shifted.
            gaps = (fields == width) & (trailing > 0) & ~blank
            if aligned:
                fields = fields - trailing
            elif gaps.sum() < max(spare.sum() / 4, 1):
                fields = np.where(spare, width, fields)
            wrong = np.flatnonzero(((fields != width) if aligned else (fields > width)) & ~blank)
            if len(wrong):
                advice = "Write NA in empty cells, and put" if aligned else "Put"
                raise DataError(
                    f"{self._place(int(layout.lines[wrong[0]]))}: the row has "
                    f"{counted(int(fields[wrong[0]]), 'field')}, but the table has {width}. "
                    f"{advice} quotes around any cell that holds the separator."
                )
        first_id = self._next_id
        self._next_id += int(layout.lines[-1])
        return Chunk(layout, first_id, label)

    def _parse(self, layout: Layout, first_id: int, types: Types, mark: str) -> Cells:
        text = dict.fromkeys(types, pl.String())
        if mark == "," and (self.separator == "," or b"." in layout.text):
            types = text  # polars would read 1.234 as a decimal even so.
        try:
            frame = self._frame(layout, types, mark)
        except pl.exceptions.PolarsError:
            with self.source.reading():
                self._check_utf8(layout, first_id)
                frame = self._frame(layout, text, mark)
        count = len(layout.ends) - 1
        if frame.height != count:
            raise DataError(f"{self.source.place(first_id)}: cannot tell the rows below apart.")
        ids: RowIds = range(first_id, first_id + count)
        all_numbers = any(c.dtype != pl.String and not c.has_nulls() for c in frame.get_columns())
        blank = np.zeros(count, bool) if all_numbers else layout.blank()
        if layout.lines[count] != count or blank.any():
            frame, ids = frame.filter(~blank), layout.lines[:count][~blank] + first_id
        return Cells(dict(zip(types, frame.get_columns(), strict=True)), ids)

    def _frame(self, layout: Layout, types: Types, mark: str) -> pl.DataFrame:
        string = pl.String()
        schema = {str(at): types.get(at, string) for at in range(max(types) + 1)}
        rows = pl.scan_csv(
            layout.text,
            has_header=False,
            schema=schema,
            separator=chr(layout.separator),
            quote_char='"' if layout.quoted else None,
            decimal_comma=mark == "," != self.separator,
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        # The opening line end reads as a row of nulls.
        return rows.select(list(map(str, types))).collect()[1:].rechunk()

    def _check_utf8(self, layout: Layout, first_id: int) -> None:
        try:
            layout.text.decode()
        except UnicodeDecodeError as error:
            line = first_id + layout.text.count(b"\n", 1, error.start)
            raise not_text(self.source.place(line), "utf-8") from None

    def _note_left_out(self, lines: list[str], where: str, code: str) -> None:
        lines = [line.strip(', ;\t"') for line in lines]
        if lines := [line for line in lines if line and not line.lower().startswith("sep=")]:
            message = f"{self.source.name}: skipped {counted(len(lines), 'line')} {where}"
            self.notes.append(Note(code=code, message=f"{message}, from {quoted(lines[0], 40)}."))
