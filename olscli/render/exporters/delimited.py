"""CSV and TSV."""

import re
from collections.abc import Sequence
from datetime import date, time
from functools import lru_cache
from itertools import chain

from msgspec import Raw
from msgspec.json import Encoder

from olscli.render.document import Document, Heading, Paragraph, Records, Table, columns_of
from olscli.render.terminal import printable

_OF_JSON = b"[]nul"
# Control characters, which no printable text has, stand in for a text's own commas and for those.
_STAND_INS = bytes(range(1, 7))
_HIDDEN = bytes.maketrans(b"," + _OF_JSON, _STAND_INS)
_SPECIAL = re.compile('[",;]')
_PLAIN_NUMBER = re.compile(r"[-+][\d.,]+(e[-+]?\d+)?%?\**|-∞")


def export(records: Records, separator: str) -> str:
    """msgspec spells whole rows many times faster than a loop would. So they are written as JSON
    arrays, with each text as it is to stand, and then lose what JSON adds."""
    header, rows = records
    columns = (_column(values, separator) for values in columns_of(rows, len(header)))
    lines = chain([_column(header, separator)], zip(*columns, strict=True))
    arrays = Encoder(enc_hook=lambda number: number.tolist()).encode_lines(lines)
    restored = bytes.maketrans(b"," + _STAND_INS, separator.encode() + b"," + _OF_JSON)
    return arrays.translate(restored, delete=_OF_JSON).decode()


def as_shown(document: Document) -> str:
    """A shaped table with tabs between its cells, to paste elsewhere."""
    blocks = []
    for part in document:
        if isinstance(part, Table):
            lines = [[part.caption]] * bool(part.caption)
            blocks.append([*lines, part.header, *part.rows, *([note] for note in part.notes)])
        elif isinstance(part, Heading | Paragraph):
            blocks.append([[part.text]])
    return "\n".join(
        "".join(
            "\t".join(_text(cell.replace("\u00a0", " "), "\t") for cell in row) + "\n"
            for row in block
        )
        for block in blocks
    )


def _column(values: Sequence[object], separator: str) -> Sequence[object]:
    if set(map(type, values)) <= {float, int, type(None)}:
        return values

    @lru_cache(None, typed=True)
    def cell(value: object) -> object:
        if not isinstance(value, str | bool | date | time):
            return value
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return Raw(_text(text, separator).encode().translate(_HIDDEN))

    return list(map(cell, values))


def _text(text: str, separator: str) -> str:
    text = printable(text)
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text):
        text = f"'{text}"
    # Some spreadsheets split a CSV file at semicolons.
    needs_quotes = _SPECIAL.search(text) if separator == "," else text.startswith('"')
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text
