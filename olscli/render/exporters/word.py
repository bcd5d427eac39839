"""A Word document with real tables, ruled as a journal rules them. It needs the `office` extra."""

import io
from typing import Any

from olscli.errors import UsageError, import_extra
from olscli.render.document import Chart, Document, Heading, Paragraph, Table, in_panels
from olscli.render.exporters.alignment import Cell, aligned, column_ems, ems
from olscli.render.terminal import printable

MOST_CELLS = 50_000

_FONT, _SIZE, _SMALL = "Times New Roman", 10, 9
_UNBROKEN = 30  # rows, of a table that is kept on one page
_SLACK = 1.3  # A wider font may stand in for it, and no number may wrap.
# In points. The page is US Letter.
_MARGIN, _UPRIGHT, _SIDEWAYS, _CELL_MARGINS, _PICTURE = 72, 612, 792, 12, 380


def require() -> Any:
    return import_extra("docx", "office", "Writing a Word file")


def export(document: Document) -> bytes:
    file = require().Document()
    from docx.shared import Pt, RGBColor

    file.core_properties.author = file.core_properties.comments = ""
    for name, size in {"Normal": _SIZE, "Caption": 11}.items():
        style = file.styles[name]
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(2), 1
    page = file.sections[0]
    page.left_margin = page.right_margin = Pt(_MARGIN)
    tables = [part for part in document if isinstance(part, Table) and not part.prose]
    if any(sum(_widths(table)) > _UPRIGHT - 2 * _MARGIN for table in tables):
        page.orientation, page.page_width, page.page_height = 1, Pt(_SIDEWAYS), Pt(_UPRIGHT)
    for part in document:
        match part:
            case Heading(text):
                _paragraph(file, text, 10).bold = True
            case Paragraph(text, style, _, joined):
                size = _SMALL if style == "dim" else _SIZE
                _paragraph(file, text, 0 if joined else 8).font.size = Pt(size)
            case Chart(_, image) if png := image("png"):
                file.add_picture(io.BytesIO(png), width=Pt(_PICTURE))
            case Chart(draw):
                font = file.add_paragraph().add_run(draw(80, True, False)).font
                font.name, font.size = "Courier New", Pt(_SMALL)
            case Table():
                panels = in_panels(part, _widths(part), _SIDEWAYS - 2 * _MARGIN)
                for index, panel in enumerate(panels):
                    # Tables with no paragraph between them would merge into one.
                    caption = printable(part.caption) * (not index)
                    above = file.add_paragraph(caption, "Caption" if caption else None)
                    above.paragraph_format.keep_with_next = True
                    _table(file, panel)
                for index, note in enumerate(part.notes):
                    _paragraph(file, note, 0 if index else 4).font.size = Pt(_SMALL)
    file.save(content := io.BytesIO())
    return content.getvalue()


def _paragraph(file: Any, text: str, above: int) -> Any:
    from docx.shared import Pt

    paragraph = file.add_paragraph()
    paragraph.paragraph_format.space_before = Pt(above)
    return paragraph.add_run(printable(text))


def _table(file: Any, table: Table) -> None:
    from docx.shared import Pt

    headed = any(table.header)
    widths = _widths(table)
    rows = [tuple(map(Cell, table.header))] * headed + aligned(table)
    grid = file.add_table(0, len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width)
    # In eighths of a point, above each row and below the last.
    rules = {at + headed: 4 for at in (0, *table.rules)} | {0: 8, len(rows): 8}
    for index, cells in enumerate(rows):
        row = grid.add_row()
        if headed and not index:
            row._tr.get_or_add_trPr().append(_element("tblHeader"))  # repeated on each page
        for at, (target, cell) in enumerate(zip(row.cells, cells, strict=True)):
            target._tc.get_or_add_tcPr().append(borders := _element("tcBorders"))
            for side, edge in (("top", index), ("bottom", index + 1)):
                if edge in rules:
                    borders.append(_element(side, val="single", sz=str(rules[edge])))
            paragraph = target.paragraphs[0]
            paragraph.add_run(printable(cell.text))
            layout = paragraph.paragraph_format
            layout.keep_with_next = len(rows) <= _UNBROKEN and index < len(rows) - 1
            if not table.is_text(at):
                layout.alignment = 1  # centred
                layout.left_indent, layout.right_indent = (Pt(_SIZE * ems(b)) for b in cell[1:])


def _widths(table: Table) -> list[float]:
    if len(table.header) * len(table.rows) > MOST_CELLS:
        raise UsageError(
            f"A table in Word can have {MOST_CELLS:,} cells at most. Write xlsx or csv."
        )
    for broken in (False, True):  # Word itself wraps a long label, or the words among numbers.
        widths = [min(_SLACK * _SIZE * w, 200) + _CELL_MARGINS for w in column_ems(table, broken)]
        if sum(widths) <= _UPRIGHT - 2 * _MARGIN:
            break
    if table.prose:
        widths[-1] = max(_UPRIGHT - 2 * _MARGIN - sum(widths[:-1]), widths[-1])
    return widths


def _element(tag: str, **attributes: str) -> Any:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
