"""Finding where the data ends: rows of totals, and then notes, may follow it."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from olscli.reading.extent.rows import Row
from olscli.reading.extent.totals import OTHER, Summary, summary_of
from olscli.reading.values.numbers import looks_like_number

_MOST_ROWS = 100
_NEAREST_ROWS = 8
_NOTE = re.compile(r"(?i)(sources?|notes?|quelle|fuente)\b[^:]{0,20}:|#+ |©|```|\x1a|\(\d+ rows?\)")


class Ending(NamedTuple):
    last: Row | None  # of the data
    summaries: list[Summary]  # rows that may hold totals or means
    notes: list[Row]


def find_ending(upward: Iterable[Row], width: int) -> Ending:
    """From the last row up: possible notes, possible totals, and the last row of data."""
    notes: list[Row] = []
    summaries: list[Summary] = []
    last = None
    upward = iter(upward)
    nearest = list(islice(upward, _NEAREST_ROWS))
    below_totals = _below_totals(nearest)
    for row in islice(chain(nearest, upward), _MOST_ROWS):
        if row in below_totals or (not summaries and _may_be_note(row, width)):
            notes.insert(0, row)
        elif (summary := summary_of(row)) and (summary.label or not summaries):
            summaries.insert(0, summary)
        else:
            last = row
            break
    while summaries and summaries[0].of == OTHER:  # Max and N are also names.
        last = summaries.pop(0).row
    labels = [summary.label for summary in summaries]
    levels = len(set(labels)) < len(labels)  # of a category
    if summaries and (last is None or levels):
        return Ending(summaries[-1].row, [], notes)
    while notes and not summaries and _is_data(notes[0], last, width):
        last = notes.pop(0)
    return Ending(last, summaries, notes)


def _below_totals(upward: list[Row]) -> list[Row]:
    """The last rows, if they follow a Total and are emptier: one cell, or fewer after a gap."""
    for count, row in enumerate(upward[1:], 1):
        below = upward[:count]
        most = len(row.filled) - 1 if row.end < below[-1].line else 1
        if all(len(r.filled) <= most for r in below) and (s := summary_of(row)) and s.exact:
            return below
    return []


def may_be_cut_label(note: Row, last: Row | None) -> bool:
    """Whether what looks like a note could be the start of one more row."""
    return (
        last is not None
        and last.end == note.line
        and not looks_like_number(last.cells[0])
        and not _NOTE.match(note.filled[0])
        and len(note.cells[0].split()) < 3
    )


def _may_be_note(row: Row, width: int) -> bool:
    filled = row.filled
    first = filled[0] if len(filled) == 1 else row.cells[0]  # A table may have a margin.
    if _NOTE.match(filled[0]):
        return True
    if not re.search(r"[^\W\d_]{2}|--|==", first) or row.has_number or re.search(r"\d:\d", first):
        return False
    if " " not in first:  # One word alone: not NA, and not a number with a slip in it.
        return len(filled) == 1 < width and not first[0].isdigit() and first.upper() != "NA"
    return "NA" not in filled


def _is_data(row: Row, last: Row | None, width: int) -> bool:
    """A label with empty cells beside it is data, unless something sets it apart."""
    if _NOTE.match(row.filled[0]):  # A film may be called Source: Code.
        ours, theirs = (list(map(looks_like_number, r.cells)) for r in (row, last or row))
        return bool(last and last.end == row.line and ours == theirs and sum(ours) > 1)
    if last is None:
        return True
    labelled = last.end == row.line and not looks_like_number(last.cells[0])
    if labelled and len(row.cells) >= width and len(row.cells[0]) < 50:
        return True
    # In a table of text, only wording tells.
    return not last.has_number and len(row.cells) >= width
