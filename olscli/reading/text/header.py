"""Finding the separator and the header among the first lines of a file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from olscli import limits
from olscli.reading.names import Wanted as Wanted
from olscli.reading.names import has_names as has_names
from olscli.spec import Reading

# In order of preference. One space stands for any gap, two for gaps of two or more.
SEPARATORS = {
    "\t": "tab",
    ";": "semicolon",
    "|": "pipe",
    ",": "comma",
    " ": "spaces",
    "  ": "spaces",
}
NUMBER = re.compile(r"[-+−($€£¥ ]*[.,]?\d[\d.,' \u00a0\u202f]*(e[-+]?\d+)?[%)$€£ ]*", re.I)

_FEW_LINES = 20
_SAMPLE_CHARACTERS = 100_000
_RULE = re.compile(r"[-=+|:\s]*(--|==)[-=+|:\s]*")
_ALIGNED = {" ": re.compile(r'"[^"]*"|[^ \t]+'), "  ": re.compile(r'"[^"]*"|[^ \t]+(?: [^ \t]+)*')}

csv.field_size_limit(limits.LINE_BYTES)


class Dialect(NamedTuple):
    separator: str
    columns: list[str]
    above: int  # lines before the header
    start: int  # lines before the data


class _Row(NamedTuple):
    cells: list[str]
    first: int
    end: int


def has_number(cells: list[str]) -> bool:
    return any(map(NUMBER.fullmatch, cells))


def cells_of(line: str, separator: str) -> list[str]:
    return next(_rows([line], separator, 0), _Row([], 0, 0)).cells


def find_dialect(lines: list[str], reading: Reading, wanted: Wanted) -> Dialect:
    """`lines` are the file's first, after those that --skip-rows leaves out."""
    given, skipped = reading.sep, 0
    if declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', lines[0], re.I | re.A):
        given, skipped = given or (declared[1] if declared[1].isascii() else None), 1
    # A few lines settle an ordinary file, one whose first line has the names.
    for most in (_FEW_LINES, len(lines)):
        sizes = accumulate(map(len, lines[skipped:most]))
        count = max(sum(size < _SAMPLE_CHARACTERS for size in sizes), _FEW_LINES - skipped)
        sample = lines[skipped : skipped + count]
        separators = [s for s in SEPARATORS if s == "\t" or any(s in line for line in sample)]
        readings = (
            _read_as(sample, separator, skipped, reading, wanted if reading.header else [])
            for separator in ([" ", "  "] if given == " " else [given] if given else separators)
        )
        (named, agreeing), dialect = max(readings, key=lambda pair: pair[0])
        if named and agreeing == len(sample):
            break
    return dialect


def _rows(lines: list[str], separator: str, offset: int) -> Iterator[_Row]:
    """The rows that are not blank."""
    if separator in _ALIGNED:
        for index, line in enumerate(lines, offset):
            if cells := _ALIGNED[separator].findall(line.rstrip()):
                yield _Row([cell.strip('"').strip() for cell in cells], index, index + 1)
        return
    reader = csv.reader((f"{x}\n" for x in lines), delimiter=separator, skipinitialspace=True)
    first = offset
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield _Row(cells, first, offset + reader.line_num)
        first = offset + reader.line_num


def _read_as(
    lines: list[str], separator: str, offset: int, reading: Reading, wanted: Wanted
) -> tuple[tuple[bool, int], Dialect]:
    """The dialect with this separator, and how well it explains the lines."""
    rows = list(_rows(lines, separator, offset))
    if not rows:
        return (False, 0), Dialect(separator, [], 0, 0)
    body = [row for row in rows if has_number(row.cells)][-100:] or rows
    width = Counter(len(row.cells) for row in reversed(body)).most_common(1)[0][0]
    candidates = rows if reading.skip_rows is None else rows[:1]
    by_shape = _by_shape(candidates, width, reading.header)
    by_name = _by_name(candidates, width, wanted, by_shape)
    index = by_shape if by_name is None else by_name
    header, below = rows[index], rows[index + 1 :]
    if not reading.header:
        columns, start = [str(number + 1) for number in range(width)], header.first
    else:
        columns, start = _uncommented(header.cells, width), header.end
        if _has_row_names(columns, below, separator, lines, offset):
            columns = ["", *columns]
        if below and _RULE.fullmatch(lines[below[0].first - offset]):
            start = below[0].end
    agreeing = 1 + sum(
        len(row.cells) >= len(columns) and not any(row.cells[len(columns) :]) for row in below
    )
    prose = separator in _ALIGNED and not any(has_number(row.cells) for row in below)
    if by_name is None and (len(columns) == 1 or prose or agreeing < len(below) / 4):
        agreeing = 0
    return (by_name is not None, agreeing), Dialect(separator, columns, header.first, start)


def _by_shape(rows: list[_Row], width: int, named: bool) -> int:
    """The first row that is as wide as the data and mostly filled, unlike a title or a comment."""
    for index, (row, after) in enumerate(zip(rows, [*rows[1:], None], strict=True)):
        filled = sum(map(bool, row.cells))
        words_next = after is not None and not has_number(after.cells)
        # An export detail is set apart from the header, or has a number where the header has none.
        detail = (
            after and words_next and (after.first > row.end or (named and has_number(row.cells)))
        )
        if not named:
            fits = len(row.cells) == width
        elif len(row.cells) == width - 1:  # row names, or a trailing separator
            fits = filled > 1 and not words_next
        else:
            unnamed_first = not row.cells[0] and bool(row.cells[-1])
            fits = len(row.cells) >= width and (filled > width / 2 or unnamed_first)
        if fits and not detail and not re.match(r"#\s*\S", row.cells[0]):
            return index
    return 0


def _by_name(rows: list[_Row], width: int, wanted: Wanted, by_shape: int) -> int | None:
    """The first row that holds every requested name, preferring one as wide as the data."""
    found = None
    for index, row in enumerate(rows if wanted else []):
        cells = _uncommented(row.cells, width)
        if has_names(cells, wanted):
            if len(cells) == width:
                return index
            found = index if found is None else found
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        if index > by_shape and len(cells) == width > 2 and numbers > width / 2:
            break  # Data has begun: a match below would be a value, not a name.
    return found


def _uncommented(cells: list[str], width: int) -> list[str]:
    """numpy and gnuplot write the header as a comment."""
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _has_row_names(
    columns: list[str], below: list[_Row], separator: str, lines: list[str], offset: int
) -> bool:
    """R's write.table gives its row names no header cell."""
    return (
        bool(below)
        and all(len(row.cells) == len(columns) + 1 for row in below[:-1] or below)
        and any(row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below)
        and (separator.isspace() or lines[below[0].first - offset].startswith('"'))
    )
