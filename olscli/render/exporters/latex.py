r"""LaTeX to \input into a manuscript. It needs booktabs, and nothing else."""

import re
from collections.abc import Iterator

from olscli.render.document import Chart, Document, Heading, Paragraph, Table
from olscli.render.exporters.alignment import Cell, aligned, is_number
from olscli.render.exporters.latex_text import FOREIGN, FOREIGN_DEFINITION, escaped
from olscli.render.numbers import Interval

_CONTINUED = " "  # in place of a label, which has no spaces
_PAGE_ROWS = 40
_PAGE_CHARACTERS = 80  # across an article's text, at the normal size


def export(document: Document) -> str:
    body = "\n\n".join(_blocks(document))
    preface = [r"% Needs \usepackage{booktabs}", *[FOREIGN_DEFINITION] * (FOREIGN in body)]
    return "\n".join([*preface, body, ""])


def _blocks(document: Document) -> Iterator[str]:
    for part in document:
        match part:
            case Heading(text):
                yield rf"\noindent\textbf{{{escaped(text)}}}"
            case Paragraph(text, "dim"):
                yield rf"\noindent{{\footnotesize {escaped(text)}\par}}"
            case Paragraph(text):
                yield rf"\noindent {escaped(text)}"
            case Chart(draw):
                yield f"\\begin{{verbatim}}\n{draw(64, True, False)}\n\\end{{verbatim}}"
            case Table():
                yield from ("\n".join(_placed(page)) for page in _pages(part))


def _pages(table: Table) -> Iterator[Table]:
    """A tabular cannot break, so a long table becomes several. A row without a label stays with
    the one above it."""
    start = 0
    while len(table.rows) - start > _PAGE_ROWS + 4:
        stop = start + _PAGE_ROWS - (not table.rows[start + _PAGE_ROWS][0])
        yield _slice(table, start, stop)._replace(notes=())
        start = stop
    yield _slice(table, start, len(table.rows))


def _slice(table: Table, start: int, stop: int) -> Table:
    page = table._replace(rows=table.rows[start:stop], rules=[r - start for r in table.rules])
    if start and (table.caption or table.anchor):
        return page._replace(caption=f"{table.caption} (continued)".strip(), anchor=_CONTINUED)
    return page


def _placed(table: Table) -> Iterator[str]:
    """With a caption or a label it is a float. Without, it can go inside the author's own."""
    floats = table.caption or table.anchor
    yield r"\begin{table}[htbp]\centering" if floats else r"\par{\vspace{1ex}\noindent%"
    if table.anchor == _CONTINUED:
        yield rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(table.caption)}}}"
    elif floats:
        yield rf"\caption{{{escaped(table.caption)}}}"
        yield from [rf"\label{{{table.anchor}}}"] * bool(table.anchor)
    yield from [r"\smallskip"] * bool(floats)
    widths = (max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
    if not table.prose and sum(widths) > _PAGE_CHARACTERS:
        yield r"\footnotesize\setlength{\tabcolsep}{3pt}%"
    # Measured in a box, so that the notes are as wide as the table and both are centred.
    yield from (r"\sbox0{%", *_tabular(table), "}%")
    yield r"\makebox[\linewidth]{\begin{minipage}{\ifdim\wd0<.5\linewidth.5\linewidth\else\wd0\fi}"
    yield r"\centerline{\usebox0}"
    if table.notes:
        yield r"\smallskip\footnotesize\raggedright"
        yield from (rf"{escaped(note)}\par" for note in table.notes)
    yield r"\end{minipage}}%"
    yield r"\end{table}" if floats else r"\vspace{1ex}}\par"


def _tabular(table: Table) -> Iterator[str]:
    columns = ["l" if table.is_text(at) else "c" for at in range(len(table.header))]
    if table.prose:
        columns[-1] = r"p{0.6\linewidth}"
    yield from (rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule")
    if any(table.header):
        yield from (_row(list(map(escaped, table.header))), r"\midrule")
    for index, cells in enumerate(aligned(table)):
        if index and index in table.rules:
            yield r"\midrule"
        yield _row(list(map(_cell, cells)))
    yield from (r"\bottomrule", r"\end{tabular}%")


def _row(cells: list[str]) -> str:
    # booktabs would read an opening bracket after a rule as an argument.
    return re.sub(r"^\(", "{}(", " & ".join(cells)) + r" \\"


def _cell(cell: Cell) -> str:
    if not (is_number(cell.text) or isinstance(cell.text, Interval)):
        return escaped(cell.text)
    before, after = (rf"\phantom{{{_number(blank)}}}" * bool(blank) for blank in cell[1:])
    return before + _number(cell.text) + after


def _number(text: str) -> str:
    text = re.sub(r"\*+", r"$^{\g<0>}$", text.replace("-", "$-$").replace("<", "$<$"))
    return text.replace("%", r"\%").replace("\u00a0", "~")
