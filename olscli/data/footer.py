"""Finding where the data ends: notes and a row of totals may follow it."""

import re
from typing import NamedTuple

from olscli.data.header import NUMBER, Dialect, cells_of

TAIL_BYTES = 1 << 16
_MOST_LINES = 100
_NOTE = re.compile(r"(sources?|notes?|quelle|fuente|fonte)\b[^:]{0,20}:|#+ |©|\(\d+ rows?\)", re.I)
_TOTAL = re.compile(
    r"(grand |overall )?(totals?|totale|totaal|totalt|sum|summe|gesamt|insgesamt)\b.{0,20}", re.I
)


class Ending(NamedTuple):
    data: bytes
    total: bytes | None  # the last row, if it is labelled as a total
    footer: list[str]


def split_ending(text: bytes, dialect: Dialect) -> Ending:
    """Split the file's last lines. As everywhere, the text opens and closes with a line end."""
    raw = text[-4 * TAIL_BYTES : -1].rsplit(b"\n", _MOST_LINES)[1:]
    lines: list[str] = []
    rows: list[list[str]] = []
    end = 0  # rows before the run of possible notes; the last two of them are enough
    while end < 2 and len(lines) < len(raw):
        lines.insert(0, raw[-1 - len(lines)].decode(errors="replace").rstrip("\r"))
        rows.insert(0, cells_of(lines[0], dialect.separator))
        end += bool(end) or not _may_be_note(rows[0], len(dialect.columns))
    raw = raw[len(raw) - len(rows) :]
    data = [row for row in rows[:end] if row]
    labelled = not data or not NUMBER.fullmatch(data[-1][0])
    # A label with empty cells beside it is data, unless something sets it apart.
    while end < len(rows) and (row := rows[end]):
        plain = labelled and len(row) >= len(dialect.columns) and len(row[0]) < 50
        if _NOTE.match(row[0]) or (data and not plain):
            break
        end += 1
    if (not data and any(rows[end:]) and not any(rows[:end])) or _in_quotes(raw[end:]):
        end = len(rows)
    elif not data and any(r and not _NOTE.match(r[0]) for r in rows[end:][:2]):
        end = len(rows)  # A table of text alone has no shape that tells notes from data.

    def without_last(count: int) -> bytes:
        return text[: len(text) - sum(len(line) + 1 for line in raw[len(raw) - count :])]

    footer = [line for line, row in zip(lines[end:], rows[end:], strict=True) if row]
    last = rows[end - 1] if end > 1 else []
    if any(map(_TOTAL.fullmatch, last[:3])) and not _in_quotes(raw[end - 1 : end]):
        return Ending(without_last(len(raw) - end + 1), b"\n" + raw[end - 1] + b"\n", footer)
    return Ending(without_last(len(raw) - end), None, footer)


def _in_quotes(lines: list[bytes]) -> bool:
    return sum(line.count(b'"') for line in lines) % 2 == 1


def _may_be_note(row: list[str], width: int) -> bool:
    filled = [cell for cell in row if cell]
    if not filled or _NOTE.match(filled[0]):
        return True
    if not re.search(r"[^\W\d_]{2}|--|==", filled[0]) or filled[0].upper() in ("NA", "NAN", "INF"):
        return False
    if len(filled) == 1:
        return bool(row[0]) and (" " in row[0] or (width > 1 and not row[0][0].isdigit()))
    return " " in filled[0] and not any(re.match(r"[-+.$€]?\d|NA$", cell) for cell in filled[1:])
