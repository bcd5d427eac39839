"""Rows as a person sees them: numbers, words and gaps."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from olscli.reading.values.missing import MARKS
from olscli.reading.values.numbers import looks_like_number

_NOTHING = re.compile(f"{MARKS}|^[-–—]*$")
_LETTER = re.compile(r"[^\W\d_]")


class Row(NamedTuple):
    cells: list[str]  # trimmed, and not all empty
    line: int  # its first, from 1
    end: int  # the line after its last

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_number(self) -> bool:
        return any(map(looks_like_number, self.cells))

    @property
    def has_word(self) -> bool:
        return any(_LETTER.search(cell) and not _NOTHING.match(cell) for cell in self.cells)


class Shape(NamedTuple):
    """What a row of data looks like."""

    width: int
    numeric: list[int]  # the columns that mostly hold numbers
    marks: frozenset[str]  # the user's own, for missing values

    @staticmethod
    def of(rows: Sequence[Row], width: int, na: Sequence[str]) -> "Shape":
        numeric = []
        whole = [row.cells for row in rows if len(row.cells) >= width]
        for at, cells in zip(range(width), zip(*whole, strict=False), strict=False):
            # Three numbers spread over many rows will do.
            cells = (
                cells[::7] if len(cells) > 14 and all(map(looks_like_number, cells[::7])) else cells
            )
            others = [cell for cell in cells if not looks_like_number(cell)]
            if len(cells) - len(others) > sum(not _NOTHING.match(cell) for cell in others):
                numeric.append(at)
        return Shape(width, numeric, frozenset(token.rpartition("=")[2].strip() for token in na))

    def numbers(self, row: Row) -> list[str]:
        return list(filter(looks_like_number, self._under_numbers(row)))

    def strays(self, row: Row) -> list[str]:
        """The cells that stand in a column of numbers, and are neither a number nor missing."""
        return [
            cell
            for cell in self._under_numbers(row)
            if not (looks_like_number(cell) or _NOTHING.match(cell) or cell in self.marks)
        ]

    def fits(self, row: Row) -> bool:
        return bool(self.numbers(row)) and not self.strays(row)

    def is_heading(self, row: Row) -> bool:
        """Mostly words where numbers belong. Beside several values, those are answers like ND."""
        numbers = self.numbers(row)
        return len(self.strays(row)) > len(numbers) and (len(numbers) < 2 or are_years(numbers))

    def is_title(self, row: Row) -> bool:
        return self.width > 1 and len(row.filled) == 1 and row.has_word

    def is_comment(self, row: Row) -> bool:
        """A row that starts with # is data if it fits the columns, as #N/A and #12 may."""
        return row.cells[0].startswith("#") and (
            len(row.cells) < self.width
            or any(row.cells[self.width :])
            or self.is_heading(row)
            or row.cells[0] in self.strays(row)
            or (row.cells[0].startswith("# ") and self.is_title(row))
        )

    def _under_numbers(self, row: Row) -> list[str]:
        return [row.cells[at] for at in self.numeric if at < len(row.cells)]


def are_years(cells: Sequence[str]) -> bool:
    return all(re.fullmatch("(1[89]|2[01])[0-9]{2}", cell) for cell in cells)


def usual_width(rows: Sequence[Row]) -> int:
    """That of most rows with a number in them; titles and notes seldom have one."""
    widths = [len(row.cells) for row in rows]
    if len(set(widths)) > 1:
        widths = [len(row.cells) for row in rows if row.has_number][-100:] or widths
    return Counter(reversed(widths)).most_common(1)[0][0]
