"""A table that a person may have laid out, with titles, comments, totals and notes around it."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import NoReturn

import polars as pl

from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.phrases import counted, quoted
from olscli.reading.extent.footer import Ending, find_ending
from olscli.reading.extent.header import Header
from olscli.reading.extent.rows import Row
from olscli.reading.extent.totals import MEANS, OTHER, Summary, Sums, summary_of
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

    def check_start(self) -> None:
        rows = [row for row in self.header.below[:10] if not self.skip_reason(row)]
        if self.header.row and len(rows) > 1 and self.shape.is_heading(rows[0]):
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
            second = titled or suspect
        else:
            apart = titled or suspect or before.end < row.line
            second = apart and self._is_other_header(row, titled)
        if second:
            self._refuse_second_table(row, chain([before], upward))

    def _is_other_header(self, row: Row, titled: bool) -> bool:
        if self.shape.fits(row):  # as a header of years does
            ours = self.header.row
            alike = ours and (row.cells[0] == ours.cells[0] or row.cells[1:] == ours.cells[1:])
            return bool(ours and alike and self.shape.fits(ours))
        if not self.shape.is_heading(row):
            return False
        strays, names = set(map(folded, self.shape.strays(row))), set(map(folded, self.columns))
        if strays & names:
            return True
        # Answers such as "refused" are words too, but they repeat or stand beside numbers.
        repeats = len(strays) < len(self.shape.strays(row)) or self.shape.numbers(row)
        return len(row.filled) > 1 and (titled or (len(strays) > 1 and not repeats))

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
        rows = self.header.below
        summary = summary_of(rows[0]) if len(rows) > 2 else None
        return self._totals([summary], [], [rows[0]]) if summary and summary.of != OTHER else []

    def _totals(
        self, summaries: list[Summary], nearby: Iterable[Row], skip: list[Row]
    ) -> list[Row]:
        """Those that hold totals. That takes a pass of its own, so that no model has a say."""
        if not summaries:
            return []
        known = list({r.line: r for r in (*self.header.below, *islice(nearby, 100))}.values())
        if all(summary.is_level(known) for summary in summaries):
            return []
        sums, totals = Sums(summaries, self.shape.width), list[Row]()
        if self.repeatable:
            types = dict.fromkeys(sums.positions, pl.String())
            pieces = self._pieces(sums.positions, skip, judging=False)
            for cells in in_order(partial(piece.load, types, ".") for piece in pieces):
                sums.add(cells)
        for summary in summaries:
            row = summary.row
            level = summary.is_level(known) or (summary.label and summary.label in sums.levels)
            held = OTHER if summary.of == OTHER and totals else sums.held_by(summary)
            if held and not level:
                message = f"{self.place(row.line)}: left out a row that holds the {held}."
                self.note(Note(code=TOTALS_NOTE, message=message))
                totals.append(row)
                continue
            if not level and row.line != self.first_line and row.end - 1 != self.last_line:
                self._check_not_totals(summary, [r for r in known if r.line != row.line])
            sums.add_row(row)
        return totals

    def _check_not_totals(self, summary: Summary, others: list[Row]) -> None:
        row, first, last = summary.row, self.first_line or "", self.last_line or ""
        labels = [tuple(r.cells[summary.position :][:1]) for r in others]
        if summary.of == MEANS and len(set(labels)) < len(labels):
            return  # Average is also a rating, in a column whose labels repeat.
        if not (summary.exact or (not self.repeatable and summary.dwarfs(others))):
            return
        at_top = row.line == self.header.below[0].line
        without = f"{row.end}:{last}" if at_top else f"{first}:{row.line - 1}"
        with_it = f"{row.line}:{last}" if at_top else f"{first}:{row.end - 1}"
        doubt = (
            "but does not hold the totals or means of the other rows"
            if self.repeatable
            else "and may hold totals, which cannot be checked in so long a pipe"
        )
        raise DataError(
            f"{self.place(row.line)}: this row is labelled {quoted(summary.label)} {doubt}. "
            f"Leave it out with --lines {without}, or keep it as data with --lines {with_it}"
        )

    def note_skipped(self, rows: list[Row], where: str, code: str, count: int = 0) -> None:
        if rows:
            lines = counted(count or len(rows), self.source.unit)
            start = quoted(" ".join(rows[0].filled), 40)
            self.note(Note(code, f"{self.source.name}: skipped {lines} {where}, from {start}."))

    def note(self, note: Note) -> None:
        if note not in self.notes:  # A later pass finds it again.
            self.notes.append(note)
