"""A table that a person may have laid out, with titles, comments, totals and notes around it."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice, takewhile
from typing import NoReturn

import polars as pl

from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.phrases import counted, quoted
from olscli.reading.extent.footer import Ending, find_ending
from olscli.reading.extent.header import Header
from olscli.reading.extent.rows import Row, are_years
from olscli.reading.extent.totals import OTHER, Summary, Sums, summary_of
from olscli.reading.names import folded
from olscli.reading.sources import Source
from olscli.reading.table import TOTALS_NOTE, Piece, Table
from olscli.results import Note
from olscli.spec import Reading

# How many rows after a blank one may be titles and then a second header.
ROWS_AFTER_GAP = 4


class LaidOut(Table):
    """Subclasses supply the rows, and put those that may not be data to the methods here."""

    untyped = True

    def __init__(self, format_: str, source: Source, reading: Reading, header: Header) -> None:
        super().__init__(format_)
        self.source, self.header, self.columns = source, header, header.columns
        self.shape = header.shape
        self.first_line, self.last_line = reading.lines or (None, None)
        # In a pipe that is read once: the sums so far, and the rows that they must prove totals.
        self._running, self._unproved = Sums(len(self.columns)), list[Summary]()
        if other := header.other:
            self.elsewhere = (
                f"If {source.unit} {other.line} heads the table that you want, "
                f"add --lines {other.end}:"
            )
        self.note_skipped(header.above, "above the table", "lines_above")
        if reading.header and header.columns and not header.row:
            message = f"{source.name} has no header, so its columns are c1, c2 and so on."
            self.notes.append(Note(code="no_header", message=message))

    def details(self) -> dict[str, object]:
        return {"header_line": self.header.row and self.header.row.line}

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        self.check_start()
        return self._pieces(positions, self._first_totals, judging=True)

    def _pieces(self, positions: list[int], skipped: list[Row], judging: bool) -> Iterator[Piece]:
        """Every row but those `skipped`. Unless `judging`, no last row that may hold totals."""
        raise NotImplementedError

    def place(self, line: int) -> str:
        return self.source.place(self.source.first_id + line)

    @cached_property
    def _top(self) -> list[Row]:
        return list(islice((row for row in self.header.below if not self.skip_reason(row)), 10))

    def check_start(self) -> None:
        rows = self._top
        units = self.header.row and len(rows) > 1 and self.shape.is_heading(rows[0])
        if units and rows[0].line != self.first_line:
            data = next((row for row in rows if not self.shape.is_heading(row)), rows[-1])
            raise DataError(
                f"{self.place(rows[0].line)}: {quoted(self.shape.strays(rows[0])[0])} stands above "
                "numbers, so this is a row of units or more headings, not data. "
                f"To start below it, add --lines {data.line}:{self.last_line or ''}"
            )

    def skip_reason(self, row: Row) -> str | None:
        """Why a row among the data is not data."""
        if self.header.row and row.cells == self.header.row.cells:
            return "with the header again"
        return "of comment" if self.shape.is_comment(row) else None

    def check_row(self, row: Row, above: Iterable[Row], suspect: bool = False) -> None:
        """Refuse the header of a second table. `suspect` rows need no gap above to be one."""
        upward = iter(above)
        before = next(upward, None)
        if before is None or self.shape.is_comment(row):
            return
        titled = self.shape.is_title(before) and not self.shape.is_comment(before)
        if self.header.row and row.cells == self.header.row.cells:
            second = titled or suspect or self._closes_table(before)
        else:
            apart = titled or before.end < row.line
            second = (apart or suspect) and self._is_other_header(row, titled, apart)
        if second:
            self._refuse_second_table(row, chain([before], upward))

    def _closes_table(self, row: Row) -> bool:
        summary = summary_of(row)
        above = (other for other in self.header.below if other.line < row.line)
        return bool(summary and summary.exact and not summary.is_level(above))

    def _is_other_header(self, row: Row, titled: bool, apart: bool) -> bool:
        ours, numbers = self.header.row, self.shape.numbers(row)
        if self.shape.fits(row):  # as a header of years does
            above = (self.shape.numbers(data) for data in self._top if data.line < row.line)
            dated = any(are_years([cell]) for cells in above for cell in cells)
            if apart and len(numbers) > 1 and are_years(numbers) and not dated:
                return True
            alike = ours and (row.cells[0] == ours.cells[0] or row.cells[1:] == ours.cells[1:])
            return bool(ours and alike and self.shape.fits(ours))
        if not self.shape.is_heading(row):
            return False
        strays = list(map(folded, self.shape.strays(row)))
        if set(strays) & set(map(folded, self.columns)):
            return True
        # Answers such as "refused" are words too, but they repeat or stand beside numbers.
        answers = len(set(strays)) < len(strays) or numbers or (len(strays) == 1 and not apart)
        return len(row.filled) > 1 and (titled or not answers)

    def _refuse_second_table(self, header: Row, above: Iterator[Row]) -> NoReturn:
        data = (row for row in above if not self.shape.is_title(row))
        ending = find_ending(data, self.shape.width)
        # A last row that may be totals must not be named, or it would count as data.
        last = ending.last.end - 1 if ending.last else header.line - 1
        raise DataError(
            f"{self.place(header.line)}: {quoted(', '.join(header.filled), 40)} stands where "
            "numbers belong. If it is data, correct it. If it heads a second table, read the first "
            f"with --lines {self.header.start}:{last}, or the second with "
            f"--lines {header.end}:{self.last_line or ''}"
        )

    def left_out(self, ending: Ending, nearby: Iterable[Row], judging: bool) -> list[Row]:
        """The rows at the end that are not data."""
        if not judging:
            return [*(summary.row for summary in ending.summaries), *ending.notes]
        self.note_skipped(ending.notes, "below the table", "lines_below")
        return [*self._totals(ending.summaries, nearby, self._first_totals), *ending.notes]

    @cached_property
    def _first_totals(self) -> list[Row]:
        found = (summary_of(row) for row in self._top[:-2])
        summaries = list(filter(None, takewhile(lambda s: s and s.exact, found)))
        if not summaries and len(self._top) > 2 and (first := summary_of(self._top[0])):
            summaries = [first] * (first.of != OTHER)
        return self._totals(summaries, [], [summary.row for summary in summaries])

    def _totals(
        self, summaries: list[Summary], nearby: Iterable[Row], skip: list[Row]
    ) -> list[Row]:
        """Those that hold totals. That takes a pass of its own, so that no model has a say."""
        known = [*self.header.below, *islice(nearby, 100)] if summaries else []
        if all(summary.is_level(known) for summary in summaries):
            return []
        sums, levels = self._sums(summaries, skip)
        totals: list[Row] = []
        for summary in summaries:
            row, held = summary.row, None
            if summary.is_level(known) or summary.label in levels:
                pass
            elif summary.of == OTHER:
                held = OTHER if totals else None
            elif not (held := sums.held_by(summary)) and self._is_doubtful(summary, known):
                if self.repeatable:
                    self._refuse_totals(summary, "but does not hold the totals or means of")
                held = summary.of
                self._unproved.append(summary)
            if held:
                message = f"{self.place(row.line)}: left out a row that holds the {held}."
                self.note(Note(code=TOTALS_NOTE, message=message))
                totals.append(row)
            else:
                sums.add_row(summary)
        return totals

    def _sums(self, summaries: list[Summary], skip: list[Row]) -> tuple[Sums, set[str]]:
        """Of the other rows, if they can be read: their sums, and which of the labels they have."""
        sums, levels = Sums(len(self.columns)), set[str]()
        if not self.repeatable:
            return sums, levels
        numeric = sums.positions(*summaries)
        labelled = [s for s in summaries if s.label and s.position < len(self.columns)]
        positions = sorted({*numeric, *(s.position for s in labelled)}) or [0]
        pieces, types = self._pieces(positions, skip, False), dict.fromkeys(positions, pl.String())
        for cells in in_order(partial(piece.load, types, ".") for piece in pieces):
            sums.add_cells(cells, numeric)
            for summary in labelled:
                labels = cells.columns[summary.position].cast(pl.String, strict=False)
                if summary.label in labels.str.strip_chars():
                    levels.add(summary.label)
        return sums, levels

    def _is_doubtful(self, summary: Summary, known: list[Row]) -> bool:
        """Whether a row that is not shown to hold totals may still not be taken as data."""
        row = summary.row
        if row.line == self.first_line or row.end - 1 == self.last_line:
            return False
        others = [other for other in known if other.line != row.line]
        if summary.is_rating(others):
            return False
        return summary.exact or (not self.repeatable and summary.dwarfs(others))

    def tally(self, position: int, values: pl.Series) -> None:
        self._running.add_numbers(position, values)

    def finish(self) -> None:
        for summary in self._unproved:
            if not self._running.held_by(summary):
                doubt = "but in so long a pipe it cannot be shown to hold the totals of"
                self._refuse_totals(summary, doubt)

    def _refuse_totals(self, summary: Summary, doubt: str) -> NoReturn:
        row, first, last = summary.row, self.first_line or "", self.last_line or ""
        at_top = row in self._top[:-2] and all(map(summary_of, self._top[: self._top.index(row)]))
        without = f"{row.end}:{last}" if at_top else f"{first}:{row.line - 1}"
        with_it = f"{row.line}:{last}" if at_top else f"{first}:{row.end - 1}"
        raise DataError(
            f"{self.place(row.line)}: this row is labelled {quoted(summary.label)} {doubt} the "
            f"other rows. Leave it out with --lines {without}, or keep it as data with "
            f"--lines {with_it}"
        )

    def note_skipped(self, rows: list[Row], where: str, code: str, count: int = 0) -> None:
        if rows:
            lines = counted(count or len(rows), self.source.unit)
            start = quoted(" ".join(rows[0].filled), 40)
            self.note(Note(code, f"{self.source.name}: skipped {lines} {where}, from {start}."))

    def note(self, note: Note) -> None:
        if note not in self.notes:  # A later pass finds it again.
            self.notes.append(note)
