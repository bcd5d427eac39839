"""A Word document with real tables, ruled as a journal rules them. It needs the `office` extra."""

import io
from typing import Any

from olscli.errors import UsageError, import_extra
from olscli.render.document import Chart, Document, Heading, Paragraph, Table
from olscli.render.exporters.alignment import Cell, aligned
from olscli.render.terminal import printable

MOST_COLUMNS = 63  # Word's own limit
MOST_CELLS = 50_000

_FONT, _SIZE, _SMALL = "Times New Roman", 10, 9
# In ems of that font. A digit or a star is half an em, and so is the usual letter.
_EMS = {".": 0.25, ",": 0.25, "(": 0.333, ")": 0.333, "-": 0.333, "e": 0.444, "%": 0.833}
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
                # Tables with no paragraph between them would merge into one.
                above = file.add_paragraph(
                    printable(part.caption), "Caption" if part.caption else None
                )
                above.paragraph_format.keep_with_next = True
                _table(file, part)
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
            if not table.is_text(at):
                layout = paragraph.paragraph_format
                layout.alignment = 1  # centred
                layout.left_indent, layout.right_indent = (Pt(_points(b)) for b in cell[1:])


def _widths(table: Table) -> list[float]:
    if len(table.header) > MOST_COLUMNS or len(table.header) * len(table.rows) > MOST_CELLS:
        raise UsageError(
            f"A table in Word can have {MOST_COLUMNS} columns and {MOST_CELLS:,} cells, and this "
            "one is larger. Write xlsx or csv."
        )
    widths = [
        # A long label wraps.
        min(max(_SLACK * _points("".join(cell)) for cell in column), 200) + _CELL_MARGINS
        for column in zip(map(Cell, table.header), *aligned(table), strict=True)
    ]
    if table.prose:
        widths[-1] = max(_UPRIGHT - 2 * _MARGIN - sum(widths[:-1]), widths[-1])
    return widths


def _points(text: str) -> float:
    return _SIZE * sum(_EMS.get(letter, 0.7 if letter.isupper() else 0.5) for letter in text)


def _element(tag: str, **attributes: str) -> Any:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
