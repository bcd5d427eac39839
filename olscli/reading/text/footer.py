"""Finding where the data ends: rows of totals, and then notes, may follow it."""

import re
from typing import NamedTuple

from olscli.reading.text.header import NUMBER, Dialect, cells_of, has_number

TAIL_BYTES = 1 << 16
_MOST_LINES = 100
_NOTE = re.compile(r"(?i)(sources?|notes?|quelle|fuente)\b[^:]{0,20}:|#+ |©|```|\x1a|\(\d+ rows?\)")
_SUMMARY = re.compile(
    r"(?i)(grand |overall )?"
    r"(total[set]?|totaal|summ?e?|(ins)?gesamt|mean|average|avg)\b.{0,20}|all|overall"
)


class Ending(NamedTuple):
    """Each text opens and closes with a line end."""

    data: bytes
    summaries: list[tuple[bytes, str]]  # last rows that may be totals or means, with their labels
    notes: list[str]


class _Line(NamedTuple):
    raw: bytes
    cells: list[str]


def split_ending(text: bytes, dialect: Dialect) -> Ending:
    width = len(dialect.columns)
    raws = text[-4 * TAIL_BYTES : -1].rsplit(b"\n", _MOST_LINES)[1:]
    lines = (
        _Line(raw, cells_of(raw.decode(errors="replace").rstrip("\r"), dialect.separator))
        for raw in reversed(raws)
    )
    # From the last line up: possible notes, possible totals, and the last row of data.
    notes: list[_Line] = []
    summaries: list[tuple[_Line, str]] = []
    last = None
    for line in lines:
        if not summaries and _may_be_note(line, width):
            notes.insert(0, line)
        elif (label := _summary_label(line)) is not None and not (label == "" and summaries):
            summaries.insert(0, (line, label))
        else:
            last = line
            break
    while notes and not summaries and _is_data(notes[0], last, width):
        notes.pop(0)
    if _closes_a_cell(notes, dialect.separator):
        notes, summaries = [], []
    if last is None or any(line.raw.count(b'"') % 2 for line, _ in summaries):
        summaries = []
    cut = sum(len(line.raw) + 1 for line in (*notes, *(line for line, _ in summaries)))
    return Ending(
        text[: len(text) - cut],
        [(b"\n" + line.raw + b"\n", label) for line, label in summaries],
        [line.raw.decode(errors="replace").rstrip("\r") for line in notes if line.cells],
    )


def _may_be_note(line: _Line, width: int) -> bool:
    filled = [cell for cell in line.cells if cell]
    if not filled or _NOTE.match(filled[0]):
        return True
    first = line.cells[0]
    if (
        not re.search(r"[^\W\d_]{2}|--|==", first)
        or has_number(line.cells)
        or re.search(r"\d:\d", first)
    ):
        return False
    if " " not in first:  # One word alone: not NA, and not a number with a slip in it.
        return len(filled) == 1 < width and not first[0].isdigit() and first.upper() != "NA"
    return "NA" not in filled


def _is_data(line: _Line, last: _Line | None, width: int) -> bool:
    """A label with empty cells beside it is data, unless something sets it apart."""
    if line.cells and _NOTE.match(line.cells[0]):
        return False
    if last is None or not has_number(last.cells):  # In a table of text, only wording tells.
        return True
    labelled = not NUMBER.fullmatch(last.cells[0])
    return labelled and len(line.cells) >= width and len(line.cells[0]) < 50


def _closes_a_cell(lines: list[_Line], separator: str) -> bool:
    """Whether these lines are really the end of a quoted cell that spans several."""
    text = b"\n".join(line.raw for line in lines)
    after = text.rpartition(b'"')[2][:1]
    return text.count(b'"') % 2 == 1 and after in (b"", b"\r", b"\n", separator.strip().encode())


def _summary_label(line: _Line) -> str | None:
    """An empty first cell counts too, as totals are often left without a label."""
    labels = [cell for cell in line.cells[:3] if _SUMMARY.fullmatch(cell)]
    return labels[0] if labels else "" if has_number(line.cells) and not line.cells[0] else None
