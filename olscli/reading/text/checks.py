"""Records that polars would parse into wrong cells without a word."""

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import counted
from olscli.reading.extent.laid_out import LaidOut
from olscli.reading.extent.rows import Row
from olscli.reading.text.chunks import too_long
from olscli.reading.text.dialect import ALIGNED, cells_of
from olscli.reading.text.records import Records


def check_quotes(table: LaidOut, records: Records, last: bool) -> None:
    layout, place, shape = records.layout, table.place, table.shape
    if layout.stray is not None:
        raise DataError(
            f"{place(records.line + layout.stray)}: a stray quote would join cells or rows. "
            'Remove it, or write the cell in quotes with that one doubled: "5"" nail".'
        )
    for index in layout.rowlike.tolist():
        lines = layout.record(index).decode(errors="replace").replace('"', "").split("\n")
        rows = [Row(cells_of(line, records.separator), 0, 0) for line in lines if line.strip()]
        # An address may have commas, but it has no numbers where the table has them.
        fit = [
            len(row.cells) >= table.shape.width and (shape.fits(row) or not shape.numeric)
            for row in rows
        ]
        if len(rows[0].cells) >= table.shape.width and 2 * sum(fit[1:]) >= max(len(fit) - 1, 1):
            raise DataError(
                f"{place(records.row(index).line)}: a quote opens here and closes "
                f"{counted(len(lines) - 1, 'line')} below, swallowing the rows between. "
                "Remove or close the quote."
            )
    if len(layout.rest) > limits.LINE_BYTES:
        raise too_long(place(records.end))
    if last and len(layout.rest) > 1:
        raise DataError(
            f"{place(records.end)}: a quote opens here and never closes. Remove or close it."
        )


def check_fields(table: LaidOut, records: Records) -> None:
    """Refuse a row whose cells may not be under their own headings."""
    width, fields, aligned = table.shape.width, records.layout.fields, records.separator in ALIGNED
    if (fields == width).all():
        return
    filled = fields - records.layout.trailing_separators()
    if aligned:
        fields, wrong = filled, filled != width
    else:
        # Spare separators are harmless, unless rows with an empty last cell show that they
        # could be such rows with their cells shifted.
        widths = [len(row.cells) for row in table.header.below if not row.cells[-1]]
        gaps = widths.count(width) >= max(sum(count > width for count in widths) / 4, 1)
        wrong = (fields if gaps else filled) > width
    for index in np.flatnonzero(wrong & records.keep)[:1].tolist():
        row = records.row(index)
        table.check_row(row, records.upward(index), suspect=True)
        advice = "Write NA in empty cells, and put" if aligned else "Put"
        raise DataError(
            f"{table.place(row.line)}: the row has "
            f"{counted(int(fields[index]), 'field')}, but the table has {width}. "
            f"{advice} quotes around any cell that holds the separator."
        )


def check_whole(table: LaidOut, final: Row) -> None:
    """Refuse a last row without a line end that is shorter than the others."""
    others = [len(row.cells) for row in table.header.below if row.has_number and row != final]
    if len(final.cells) < min([table.shape.width, *others]):
        raise DataError(
            f"{table.place(final.line)}: the last row has "
            f"{counted(len(final.cells), 'field')} of {table.shape.width} and no line end, so the "
            "file is cut off. Download or export it again, or read the rows above with "
            f"--lines {table.first_line or ''}:{final.line - 1}"
        )
