r"""LaTeX to \input into a manuscript. It needs booktabs, and nothing else."""

import re
from collections.abc import Iterable, Iterator

from olscli.render.document import Chart, Document, Heading, Paragraph, Table, in_panels
from olscli.render.exporters.alignment import Cell, aligned, column_ems, is_number, short_lines
from olscli.render.exporters.latex_text import FOREIGN, FOREIGN_DEFINITION, escaped
from olscli.render.numbers import Interval

_CONTINUED = " "  # in place of a label, which has no spaces
_PAGE_ROWS = 40
# In ems: across an article's text, and in small type across a page with margins of an inch.
_NORMAL_ROOM, _SMALL_ROOM = 36, 54
_NORMAL_GAP, _SMALL_GAP, _WIDEST_LABEL = 1.2, 0.75, 20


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
                yield from _tables(part)


def _tables(table: Table) -> Iterator[str]:
    """A tabular cannot break, so a wide or a long table becomes several."""
    small = not table.prose and sum(w + _NORMAL_GAP for w in _widths(table)) > _NORMAL_ROOM
    panels = in_panels(table, [w + _SMALL_GAP for w in _widths(table, small)], _SMALL_ROOM)
    for index, page in enumerate(page for panel in panels for page in _pages(panel)):
        if index and (table.caption or table.anchor):
            page = page._replace(caption=f"{table.caption} (continued)".strip(), anchor=_CONTINUED)
        yield "\n".join(_placed(page, small))


def _widths(table: Table, broken: bool = False) -> list[float]:
    return [
        min(width, _WIDEST_LABEL) if table.is_text(at) else width
        for at, width in enumerate(column_ems(table, broken))
    ]


def _pages(table: Table) -> Iterator[Table]:
    """A row without a label stays with the one above it."""
    start = 0
    while len(table.rows) - start > _PAGE_ROWS + 4:
        stop = start + _PAGE_ROWS - (not table.rows[start + _PAGE_ROWS][0])
        yield _slice(table, start, stop)._replace(notes=())
        start = stop
    yield _slice(table, start, len(table.rows))


def _slice(table: Table, start: int, stop: int) -> Table:
    return table._replace(rows=table.rows[start:stop], rules=[r - start for r in table.rules])


def _placed(table: Table, small: bool) -> Iterator[str]:
    """With a caption or a label it is a float. Without, it can go inside the author's own."""
    floats = table.caption or table.anchor
    yield r"\begin{table}[htbp]\centering" if floats else r"\par{\vspace{1ex}\noindent%"
    if table.anchor == _CONTINUED:
        yield rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(table.caption)}}}"
    elif floats:
        yield rf"\caption{{{escaped(table.caption)}}}"
        yield from [rf"\label{{{table.anchor}}}"] * bool(table.anchor)
    yield from [r"\smallskip"] * bool(floats)
    if small:
        yield r"\footnotesize\setlength{\tabcolsep}{3pt}%"
    # Measured in a box, so that the notes are as wide as the table and both are centred.
    yield from (r"\sbox0{%", *_tabular(table, small), "}%")
    yield r"\makebox[\linewidth]{\begin{minipage}{\ifdim\wd0<.5\linewidth.5\linewidth\else\wd0\fi}"
    yield r"\centerline{\usebox0}"
    if table.notes:
        yield r"\smallskip\footnotesize\raggedright"
        yield from (rf"{escaped(note)}\par" for note in table.notes)
    yield r"\end{minipage}}%"
    yield r"\end{table}" if floats else r"\vspace{1ex}}\par"


def _tabular(table: Table, small: bool) -> Iterator[str]:
    def row(cells: Iterable[Cell], side: str) -> str:
        texts = (_cell(c, side * (small and not table.is_text(at))) for at, c in enumerate(cells))
        # booktabs would read an opening bracket after a rule as an argument.
        return re.sub(r"^\(", "{}(", " & ".join(texts)) + r" \\"

    columns = [
        "c" if not table.is_text(at) else "l" if width < _WIDEST_LABEL else f"p{{{width}em}}"
        for at, width in enumerate(_widths(table))
    ]
    if table.prose:
        columns[-1] = r"p{0.6\linewidth}"
    yield from (rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule")
    if any(table.header):
        yield from (row(map(Cell, table.header), "b"), r"\midrule")
    for index, cells in enumerate(aligned(table)):
        if index and index in table.rules:
            yield r"\midrule"
        yield row(cells, "t")
    yield from (r"\bottomrule", r"\end{tabular}%")


def _cell(cell: Cell, side: str) -> str:
    """With a `side`, words are broken into lines, with the top or bottom one on the row's."""
    if not (is_number(cell.text) or isinstance(cell.text, Interval)):
        if side and (lines := short_lines(cell.text))[1:]:
            stack = r"\\".join(map(escaped, lines))
            return rf"\begin{{tabular}}[{side}]{{@{{}}c@{{}}}}{stack}\end{{tabular}}"
        return escaped(cell.text)
    before, after = (rf"\phantom{{{_number(blank)}}}" * bool(blank) for blank in cell[1:])
    return before + _number(cell.text) + after


def _number(text: str) -> str:
    text = re.sub(r"\*+", r"$^{\g<0>}$", text.replace("-", "$-$").replace("<", "$<$"))
    return text.replace("%", r"\%").replace("\u00a0", "~").replace("∞", r"$\infty$")
