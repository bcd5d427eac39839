"""CSV and TSV."""

import re
from collections.abc import Sequence

from olscli.render.document import Document, Heading, Paragraph, Records, Table, columns_of
from olscli.render.terminal import printable
from olscli.results import encoded

_PLAIN_NUMBER = re.compile(r"[-+][\d.,]+(e[-+]?\d+)?%?\**")


def export(records: Records, separator: str) -> str:
    header, rows = records
    columns = [_column(values, separator) for values in columns_of(rows, len(header))]
    lines = (_column(header, separator), *zip(*columns, strict=True))
    return "\n".join(map(separator.join, lines)) + "\n"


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


def _column(values: Sequence[object], separator: str) -> list[str]:
    if not any(issubclass(kind, str) for kind in set(map(type, values))):
        spelt = encoded(values).decode()  # many times faster than repr
        return spelt[1:-1].replace("null", "").split(",") if values else []
    texts = {
        value: _text(value, separator) if isinstance(value, str) else _column([value], "")[0]
        for value in set(values)
    }
    return list(map(texts.__getitem__, values))


def _text(text: str, separator: str) -> str:
    text = printable(text)
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text):
        text = f"'{text}"
    # Some spreadsheets split a CSV file at semicolons.
    needs_quotes = re.search('[",;]', text) if separator == "," else text.startswith('"')
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text
