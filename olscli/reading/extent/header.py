"""Finding the header among a table's first rows.

This is the one place where the model has a say in how a file is read: a row that holds every
requested name is preferred.
"""

import re
from itertools import takewhile
from typing import NamedTuple

from olscli.reading.extent.rows import Row, Shape, are_years, usual_width
from olscli.reading.names import Wanted, has_names
from olscli.reading.values.numbers import looks_like_number
from olscli.spec import Reading

_RULE = re.compile(r"[-=+|:\s]*(--|==)[-=+|:\s]*")
_COMMENT = re.compile(r"#\s*\S")
_SHAPE_ROWS = 20


class Header(NamedTuple):
    columns: list[str]  # "" where a column has no name
    row: Row | None  # where the names stand, if anywhere
    above: list[Row]  # titles and comments
    start: int  # the data's first line
    below: list[Row]  # the data's first rows
    shape: Shape
    other: Row | None = None  # a later row with the names that this one lacks


def find_header(rows: list[Row], reading: Reading, wanted: Wanted, spaced: bool = False) -> Header:
    """`spaced` says that spaces or quotes set the cells apart, as when R writes row names."""
    first = reading.lines and reading.lines[0]
    data = [row for row in rows if row.line >= (first or 1)]
    if not data:
        header = find_header(rows, reading._replace(lines=None), wanted) if rows else None
        return (header or _NO_HEADER)._replace(start=first or 1, below=[])
    width = usual_width(data)
    usual = [row for row in data if len(row.cells) == width]
    shape = Shape.of((usual[1:] or usual)[-_SHAPE_ROWS:], width, reading.na)
    named = None
    if first and reading.header:
        named = _nearest(rows, next((r for r in data if r.has_number), data[0]), shape, wanted)
    candidates = data if first and not reading.header else rows
    candidates = candidates if reading.skip_rows is None else candidates[:1]
    top = _by_shape(candidates, shape, reading.header)
    if reading.header:
        named = named or _by_name(candidates, top, width, wanted)
        if not (named and _is_header(named, shape, wanted)):
            named = _unasked(candidates, top, shape, wanted)
    start = max(first or 1, named.end if named else candidates[top].line)
    below = [row for row in data if row.line >= start]
    if named and below and _RULE.fullmatch(" ".join(below[0].cells)):
        start = below.pop(0).end
    if named:
        columns = [""] * (spaced and _has_row_names(named, below)) + _names(named, width, wanted)
    else:
        columns = ["" if reading.header else str(at + 1) for at in range(width)]
    if len(columns) != width:
        shape = Shape.of(below[:_SHAPE_ROWS], len(columns), reading.na)
    above = [] if first else [row for row in rows if row.line < (named.line if named else start)]
    lacking = [] if has_names(columns, wanted) else below
    other = next((r for r in lacking if not r.has_number and has_names(r.cells, wanted)), None)
    return Header(columns, named, above, start, below, shape, other)


_NO_HEADER = Header([], None, [], 1, [], Shape(0, [], frozenset()))


def _by_shape(rows: list[Row], shape: Shape, named: bool) -> int:
    """The first row that is as wide as the data and mostly filled, unlike a title or a comment."""
    width = shape.width

    def is_words(row: Row) -> bool:
        """Unlike a row of data whose numbers are all missing."""
        apart = shape.is_heading(row) or len(row.cells) < width or len(row.filled) == 1
        return not row.has_number and (apart or not shape.numeric)

    for index, (row, after) in enumerate(zip(rows, [*rows[1:], None], strict=True)):
        words_next = after is not None and is_words(after)
        # An export detail is set apart from the header, or has a number where the header has none.
        detail = after and words_next and (after.line > row.end or (named and row.has_number))
        if not named:
            fits = len(row.cells) == width
        elif len(row.cells) == width - 1:  # row names, or a trailing separator
            fits = len(row.filled) > 1 and not words_next
        else:
            fits = _is_full(row, width) or (
                len(row.cells) == width and shape.fits(row) and not row.has_word
            )
        if fits and not detail and not _COMMENT.match(row.cells[0]):
            return index
    return 0


def _by_name(rows: list[Row], top: int, width: int, wanted: Wanted) -> Row | None:
    """The first row with every requested name, preferring one as wide as the rows below it."""
    found = None
    for index, row in enumerate(rows if wanted else []):
        names = _names(row, width, wanted)
        if index <= top and not row.has_number:
            names = [name or f"c{at + 1}" for at, name in enumerate(names)]
        if has_names(names, wanted):
            following = [len(r.cells) for r in rows[index + 1 : index + 3] if r.has_number]
            if len(names) == width or following == [len(names)] * 2:
                return row
            found = found or (None if _COMMENT.match(row.cells[0]) else row)
        numbers = sum(map(looks_like_number, names))
        if index > top and len(names) == width and numbers > width / 2:
            break  # Data has begun: a match below would be a value, not a name.
    return found


def _unasked(rows: list[Row], top: int, shape: Shape, wanted: Wanted) -> Row | None:
    """The header when no row has the requested names. None if the data starts at once."""
    row, comment = rows[top], rows[top - 1]
    by_position = bool(wanted) and has_names([f"c{at + 1}" for at in range(shape.width)], wanted)
    if _is_header(row, shape, []) and not (by_position and shape.fits(row)):
        return row
    # numpy and gnuplot write the header as a comment.
    if top and comment.cells[0].startswith("#") and not by_position:
        return comment if len(_names(comment, shape.width, [])) == shape.width else None
    return None


def _nearest(rows: list[Row], data: Row, shape: Shape, wanted: Wanted) -> Row | None:
    """The header above some data. Units may stand between them."""

    def named(row: Row) -> bool:
        return bool(wanted) and has_names(_names(row, shape.width, wanted), wanted)

    def fitting(row: Row) -> bool:
        return named(row) or (shape.is_heading(row) and _is_full(row, shape.width - 1))

    upward = [row for row in reversed(rows) if row.line <= data.line]
    nearest = next((at for at, row in enumerate(upward) if fitting(row)), len(upward))
    headings = list(takewhile(lambda row: fitting(row) or not row.has_number, upward[nearest:]))
    fullest = max(filter(fitting, reversed(headings)), key=lambda r: len(r.filled), default=None)
    return next(filter(named, headings), fullest)


def _is_header(row: Row, shape: Shape, wanted: Wanted) -> bool:
    """Numbers can be names, as years often are. Each of these tells them from a row of data."""
    positions = [str(at + 1) for at in range(len(row.cells))]
    asked = bool(wanted) and not has_names(positions, wanted)
    if all(map(looks_like_number, row.filled)) or (shape.fits(row) and not row.has_word):
        return asked
    numbers = shape.numbers(row)
    steps = [int(cell) for cell in numbers if cell.isdecimal()]
    rising = len(numbers) == len(steps) > 2 and steps == sorted(set(steps))
    return asked or not shape.fits(row) or are_years(numbers) or rising or steps == [1, 2]


def _is_full(row: Row, width: int) -> bool:
    unnamed_first = not row.cells[0] and bool(row.cells[-1])
    return len(row.cells) >= width and (len(row.filled) > len(row.cells) / 2 or unnamed_first)


def _names(row: Row, width: int, wanted: Wanted) -> list[str]:
    """A header's cells, without the # that makes it a comment unless that is part of a name."""
    first, *rest = row.cells
    if first == "#" and len(rest) == width:
        return rest
    if not _COMMENT.match(first):
        return row.cells
    bare = [first.lstrip("# "), *rest]
    usual, other = (bare, row.cells) if first.startswith("# ") else (row.cells, bare)
    return other if has_names(other, wanted) and not has_names(usual, wanted) else usual


def _has_row_names(header: Row, below: list[Row]) -> bool:
    """R's write.table gives its row names no header cell."""
    return (
        bool(below)
        and not header.cells[0].startswith("#")
        and all(len(row.cells) == len(header.cells) + 1 for row in below[:-1] or below)
        and any(row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below)
    )
