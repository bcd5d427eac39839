"""What is to be shown, apart from any format's syntax."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple


class Heading(NamedTuple):
    text: str
    level: int = 2  # 1 is the title of a whole page


class Paragraph(NamedTuple):
    text: str
    style: str = ""  # "dim" for small print, "code" for a command
    indent: int = 0
    joined: bool = False  # no blank line above


class Columns(Sequence[Any]):
    """Rows that are held as columns, which is how a long table is made and laid out."""

    def __init__(self, columns: Sequence[Sequence[Any]]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Any]:
        return zip(*self.columns, strict=True)

    def __getitem__(self, index: Any) -> Any:
        parts = [column[index] for column in self.columns]
        return Columns(parts) if isinstance(index, slice) else parts


def columns_of(rows: Sequence[Sequence[Any]], width: int) -> Sequence[Sequence[Any]]:
    if isinstance(rows, Columns):
        return rows.columns
    return [[row[at] for row in rows] for at in range(width)]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # numbers come from render.numbers; a plain str is text
    labels: int = 1  # leading columns of text; the others hold numbers
    rules: Sequence[int] = ()  # rows with a line above
    prose: bool = False  # the last column is sentences
    caption: str = ""
    notes: Sequence[str] = ()
    anchor: str = ""  # LaTeX's label
    attached: Sequence[int] = ()  # columns that stay beside the one before, if the table is folded

    def is_text(self, column: int) -> bool:
        return self.prose or column < self.labels


def panels_of(table: Table, widths: Sequence[float], room: float) -> list[range]:
    """The columns after the labels, in the fewest runs that fit, as even in size as can be."""
    attached = {at - table.labels for at in table.attached}

    def folded(most: int) -> list[range]:
        starts = [0]
        for at in range(1, len(widths)):
            if sum(widths[starts[-1] : at + 1]) > room or at - starts[-1] == most:
                starts.append(at - (at in attached and at - starts[-1] > 1))
        return [range(*ends) for ends in pairwise([*starts, len(widths)])]

    fewest = len(folded(len(widths)))
    even = map(folded, range(len(widths) // fewest, len(widths) + 1))
    return next(panels for panels in even if len(panels) == fewest)


def in_panels(table: Table, widths: Sequence[float], room: float) -> list[Table]:
    """A table that is too wide, as several with the same labels. The last has the notes."""
    if table.prose or sum(widths) <= room:
        return [table]
    lead, found = table.labels, []
    for panel in panels_of(table, widths[lead:], room - sum(widths[:lead])):
        header, *rows = (
            [*row[:lead], *row[lead + panel.start : lead + panel.stop]]
            for row in (table.header, *table.rows)
        )
        found.append(table._replace(header=header, rows=rows, notes=()))
    return [*found[:-1], found[-1]._replace(notes=table.notes)]


class Chart(NamedTuple):
    """A picture, in characters or as an image."""

    draw: Callable[[int, bool, bool], str]  # from the width, ASCII only, and colour
    image: Callable[[str], bytes | None] = lambda _: None  # as svg or png, if it can be drawn


Part = Heading | Paragraph | Table | Chart
Document = list[Part]
# Tidy data at full precision: a header, and rows.
Records = tuple[Sequence[str], Sequence[Sequence[object]]]


def stanza(lines: Iterable[str], style: str = "") -> list[Paragraph]:
    """Lines that stand together, below one blank line."""
    return [Paragraph(line, style, joined=index > 0) for index, line in enumerate(lines)]
