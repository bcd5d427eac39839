"""An Excel sheet. Numbers have full precision, and a format that shows them as the table does.
It needs the `office` extra."""

import io
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from olscli.errors import UsageError, import_extra
from olscli.render.document import Document, Heading, Paragraph, Table
from olscli.render.exporters.alignment import Cell, aligned, is_number
from olscli.render.numbers import Interval, Number
from olscli.render.terminal import printable

_PARTS = re.compile(r"(\D*?)-?(\d+(?:,\d+)*)(\.\d+)?(e[-+]\d+)?(%?)(.*)")
_WIDEST = 70  # characters


class _Entry(NamedTuple):
    content: str | float
    style: dict[str, int | str]


def require() -> Any:
    return import_extra("xlsxwriter", "office", "Writing an Excel file")


def export(document: Document) -> bytes:
    content = io.BytesIO()
    with require().Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Results")
        sheet.hide_gridlines(2)
        if not any(isinstance(part, Table) and part.prose for part in document):
            sheet.fit_to_pages(1, 0)  # A long sentence would shrink the print too far.
        styled: Callable[..., object] = cache(lambda **style: book.add_format(style))
        for row, entries in enumerate(_rows(document)):
            for column, (value, style) in enumerate(entries):
                # `write` would take some texts for formulas or links.
                write = sheet.write_string if isinstance(value, str) else sheet.write_number
                write = sheet.write_blank if value == "" else write
                if write(row, column, value, styled(**style)):
                    raise UsageError(
                        "Excel holds 1,048,576 rows, 16,384 columns and 32,767 characters in a "
                        "cell, and this table needs more. Write csv."
                    )
        for column, width in _widths(document).items():
            sheet.set_column(column, column, width)
    return content.getvalue()


def _rows(document: Document) -> Iterator[list[_Entry]]:
    parts = (part for part in document if isinstance(part, Heading | Paragraph | Table))
    for index, part in enumerate(parts):
        if index and not (isinstance(part, Paragraph) and part.joined):
            yield []
        if isinstance(part, Table):
            yield from [_line(part.caption, bold=True)] * bool(part.caption)
            yield from _table(_one_number_a_cell(part))
            yield from map(_line, part.notes)
        else:
            yield _line(part.text, bold=isinstance(part, Heading))


def _line(text: str, bold: bool = False) -> list[_Entry]:
    return [_Entry(printable(text), {"bold": bold})]


def _one_number_a_cell(table: Table) -> Table:
    """An interval's upper end goes on a row of its own."""
    rows: list[list[str]] = []
    rules = []
    for index, row in enumerate(table.rows):
        rules += [len(rows)] * (index in table.rules)
        rows.append(
            [cell.ends[0].between("[", ",") if isinstance(cell, Interval) else cell for cell in row]
        )
        if any(isinstance(cell, Interval) for cell in row):
            rows.append(
                [
                    cell.ends[1].between("", "]") if isinstance(cell, Interval) else ""
                    for cell in row
                ]
            )
    return table._replace(rows=rows, rules=rules)


def _table(table: Table) -> Iterator[list[_Entry]]:
    headed = any(table.header)
    rows = [tuple(map(Cell, table.header))] * headed + aligned(table)
    rules = {0, *(at + headed for at in (0, *table.rules))}
    for index, cells in enumerate(rows):
        lines = {"top": int(index in rules), "bottom": int(index == len(rows) - 1)}
        entries = []
        for at, cell in enumerate(cells):
            style = {**lines, "align": "left" if table.is_text(at) else "center"}
            if isinstance(cell.text, Number) and is_number(cell.text):
                entries.append(_Entry(cell.text.value, style | {"num_format": _format(cell)}))
            else:
                entries.append(_Entry(printable(cell.text), style))
        yield entries


def _format(cell: Cell) -> str:
    """The number format that gives this cell's text."""
    parts = _PARTS.fullmatch(cell.text)
    assert parts
    before, whole, decimals, exponent, percent, after = parts.groups("")
    if "<" in before:  # a bound, in place of the value
        return f'"{cell.text}"'
    digits = "#,##0" if "," in whole else "0"
    digits += re.sub(r"\d", "0", decimals) + "E+00" * bool(exponent) + percent
    left, right = ("".join(f"_{letter}" for letter in blank) for blank in cell[1:])
    return ";".join(
        left + _literal(before + sign) + digits + _literal(after) + right
        # A value that is rounded to zero is shown without its sign.
        for sign in ("", "-" * cell.text.startswith(f"{before}-"))
    )


def _literal(text: str) -> str:
    return f'"{text}"' if text else ""


def _widths(document: Document) -> dict[int, int]:
    widths: dict[int, int] = {}
    for table in (part for part in document if isinstance(part, Table)):
        for at, column in enumerate(zip(map(Cell, table.header), *aligned(table), strict=True)):
            # Sentences run on over the empty cells beside them.
            if not (table.prose and at == len(table.header) - 1):
                # With room for the blanks that align numbers, or Excel would show ####.
                width = 3 + max(len("".join(cell)) for cell in column)
                widths[at] = max(widths.get(at, 0), min(width, _WIDEST))
    return widths
