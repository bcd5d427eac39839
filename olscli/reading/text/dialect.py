"""How a file's lines are cut into cells, as decided from its first lines."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from olscli.reading.extent.header import Header, find_header
from olscli.reading.extent.rows import Row
from olscli.reading.names import Wanted, has_names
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
# A comment's # belongs to its first word.
ALIGNED = {
    " ": re.compile(r'^\s*#+\s+[^ \t]+|"[^"]*"|[^ \t]+'),
    "  ": re.compile(r'"[^"]*"|(?:^\s*#+\s+)?[^ \t]+(?: [^ \t]+)*'),
}
_FEW_LINES = 20
_SAMPLE_CHARACTERS = 100_000

Lines = list[tuple[int, str]]  # with their numbers


class Dialect(NamedTuple):
    separator: str
    header: Header


def find_dialect(lines: Lines, reading: Reading, wanted: Wanted) -> Dialect:
    """The separator that best explains the lines, and the header that goes with it."""
    given = reading.sep
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', lines[0][1], re.I | re.A)):
        given, lines = given or (declared[1] if declared[1].isascii() else None), lines[1:]
    fitting = sum(size < _SAMPLE_CHARACTERS for size in accumulate(len(x) for _, x in lines))
    # A few lines settle an ordinary file, one whose first line has the names.
    for count in [len(lines)] if reading.lines else [_FEW_LINES, max(fitting, _FEW_LINES)]:
        sample = lines[:count]
        text = "".join(line for _, line in sample)
        present = [separator for separator in SEPARATORS if separator in text]
        best, perfect = (False, -1), (bool(wanted), len(sample))
        # With a tab, which it lacks, the file is one column. That wins a tie.
        tried = list(ALIGNED) if given == " " else [given] if given else [*present, "\t"]
        for separator in dict.fromkeys(tried):
            score, candidate = _read_as(sample, separator, reading, wanted)
            if score > best or (score == best and separator == "\t"):
                best, dialect = score, candidate
            if best == perfect:
                break
        if best == perfect or count >= len(lines):
            break
    return dialect


def cells_of(record: str, separator: str) -> list[str]:
    if separator in ALIGNED:
        return [cell.strip('"').strip() for cell in ALIGNED[separator].findall(record.rstrip())]
    if '"' not in record:
        return [cell.strip() for cell in record.split(separator)]
    found = _cell(separator).findall(separator + record.rstrip("\r\n"))
    return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in found]


@cache
def _cell(separator: str) -> re.Pattern[str]:
    mark = re.escape(separator)
    return re.compile(rf'{mark}(?: *"((?:[^"]++|"")*+)" *(?={mark}|\Z)|([^{mark}]*))')


@cache
def _open_quote(separator: str) -> re.Pattern[str]:
    mark = re.escape(separator)
    inside = '"(?:[^"]++|"")*+'
    return re.compile(rf'(?:(?> *{inside}" *|(?! *")[^{mark}]*){mark})*+ *{inside}')


def _rows(lines: Lines, separator: str) -> Iterator[Row]:
    """The rows that are not blank. A quoted cell may run over several lines."""
    at = 0
    while at < len(lines):
        (number, record), end = lines[at], at + 1
        if '"' in record and separator not in ALIGNED:
            while end < len(lines) and _open_quote(separator).fullmatch(record):
                record, end = f"{record}\n{lines[end][1]}", end + 1
            if _open_quote(separator).fullmatch(record):
                record, end = lines[at][1], at + 1
        if any(cells := cells_of(record, separator)):
            yield Row(cells, number, lines[end - 1][0] + 1)
        at = end


def _read_as(
    lines: Lines, separator: str, reading: Reading, wanted: Wanted
) -> tuple[tuple[bool, int], Dialect]:
    """The dialect with this separator, and how well it explains the lines."""
    rows = list(_rows(lines, separator))
    spaced = separator.isspace() or all(line.startswith('"') for _, line in lines[1:3])
    header = find_header(rows, reading, wanted, spaced)
    width, below = len(header.columns), header.below
    named = bool(wanted and header.row) and has_names(header.columns, wanted)
    agreeing = bool(header.row) + sum(
        len(row.cells) >= width and not any(row.cells[width:]) for row in below
    )
    prose = separator in ALIGNED and not any(row.has_number for row in below)
    if not named and (width <= 1 or prose or agreeing < len(below) / 4):
        agreeing = 0
    return (named, agreeing), Dialect(separator, header)
