"""What every file format provides."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.reading.sources import Source
from olscli.results import Note
from olscli.stats.arrays import Ints

RowIds = range | Ints
# For each column position, the type to try first. Formats with types of their own ignore it.
Types = Mapping[int, pl.DataType]

HEAD_ROWS = 1_000
TOTALS_NOTE = "total_row"


class Cells(NamedTuple):
    """Some rows as the file has them."""

    columns: dict[int, pl.Series]
    ids: RowIds
    # In a column of text, the cells that the file stores as numbers; null at the others.
    stored: Mapping[int, pl.Series] = {}
    # Given the id of a row with a cell that does not fit, refuses it if it is no data at all.
    check: Callable[[int], None] | None = None


class Column(NamedTuple):
    name: str
    cells: pl.Series
    ids: RowIds
    stored: pl.Series | None = None


class Piece(NamedTuple):
    """Rows that any thread may load, given types and the decimal mark."""

    load: Callable[[Types, str], Cells]
    # The rows' own text, where that is quicker than their cells and says the same.
    verbatim: Callable[[], pl.Series | None] = lambda: None


class Table:
    columns: list[str]
    separator: str | None = None
    encoding: str | None = None
    elsewhere = ""  # advice, if the names that were wanted head another table in the file
    untyped = False  # whether every cell is text in the file
    head_at_hand = False  # whether any thread may call `head` during a pass
    repeatable = False  # whether `pieces` can be called again, even if the source is a pipe

    def __init__(self, format_: str) -> None:
        self.format = format_
        self.notes: list[Note] = []
        self.value_labels: dict[str, dict[str, str]] = {}  # by column: what each code stands for

    def head(self, positions: list[int], rows: int) -> Cells:
        """Up to `rows` of the first rows."""
        raise NotImplementedError

    def first_cells(self, position: int) -> list[str]:
        """A few of a column's cells, if they are text and at hand."""
        return []

    def pieces(self, positions: list[int]) -> Iterator[Piece]:
        """Every row, once. Pieces may be loaded at once, but must be started in order."""
        raise NotImplementedError

    def tally(self, position: int, values: pl.Series) -> None:
        """Told of the numbers that a pass reads, if the table cannot be read again."""

    def finish(self) -> None:
        """After such a pass, refuse the table if those numbers show that it was misjudged."""

    def details(self) -> dict[str, object]:
        return {}


def id_array(ids: RowIds) -> Ints:
    return np.arange(ids.start, ids.stop) if isinstance(ids, range) else ids


def check_width(source: Source, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise DataError(
            f"{source.name} has too many columns: the limit is {limits.COLUMNS:,}. "
            "Cut it down to the columns you need."
        )
