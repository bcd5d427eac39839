"""What is to be shown, apart from any format's syntax."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    style: str = ""
    indent: int = 0
    joined: bool = False  # no blank line above


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns of text; the others hold numbers
    rules: Sequence[int] = ()  # rows with a line above
    prose: bool = False  # the last column is sentences


class Chart(NamedTuple):
    draw: Callable[[int, bool, bool], str]  # from the width, ASCII only, and colour


Document = list[Heading | Paragraph | Table | Chart]
# Tidy data at full precision: a header, and rows.
Records = tuple[list[str], list[list[object]]]


def stanza(lines: Iterable[str], style: str = "") -> list[Paragraph]:
    """Lines that stand together, below one blank line."""
    return [Paragraph(line, style, joined=index > 0) for index, line in enumerate(lines)]
