"""Whether a first or last row holds the totals of the others. Every column has a say."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.reading.extent.rows import Row
from olscli.reading.table import Cells
from olscli.reading.values import numbers
from olscli.stats.arrays import Floats

_TOTAL = (
    r"(grand |overall )?(total(s|e|es|t| g[eé]n[eé]ral)?|totaal|sum|summ?[ae]|(ins)?gesamt(summe)?"
    r"|all|overall|итого|всего|合計|合计)"
)
_MEAN = r"(grand |overall )?(mean|average|avg\.?|mittelwert|durchschnitt|moyenne|promedio)"
_LABEL = re.compile(rf"(?i)((?P<mean>{_MEAN})|{_TOTAL}):?(?P<more>\W.*)?")
_OTHER = re.compile(
    r"(?i)(s\.?d\.?|std?\.? ?(dev\w*\.?)?|standard deviation|variance|median"
    r"|m(in|ax)(imum)?|count|n):?"
)
SUMS, MEANS, OTHER = "sums of the others", "means of the others", "statistics of the others"
_MOST_COLUMNS = 50
_MARKS = ".,"


class Summary(NamedTuple):
    """A row that may hold totals or means."""

    row: Row
    position: int  # of its label
    exact: bool  # labelled Total, and not Total Parts Ltd or nothing
    of: str  # SUMS, MEANS, or OTHER statistics, which count only beside those

    @property
    def label(self) -> str:
        return self.row.cells[self.position]

    @property
    def numeric(self) -> list[int]:
        cells = enumerate(self.row.cells)
        return [at for at, cell in cells if numbers.looks_like_number(cell)][:_MOST_COLUMNS]

    def is_level(self, others: Iterable[Row]) -> bool:
        """Whether another of these rows has the same label."""
        at, label = self.position, self.label
        return any(
            row.cells[at : at + 1] == [label] and row.line != self.row.line for row in others
        )

    def dwarfs(self, others: Sequence[Row]) -> bool:
        """Whether it is far too large to be one of these rows."""
        at = self.numeric
        sizes = np.nansum(np.abs([_values(row, at)[0] for row in others]), axis=0)
        return bool((np.abs(_values(self.row, at)[0]) > 10 * sizes)[sizes > 0].any())


def summary_of(row: Row) -> Summary | None:
    """An empty first cell counts too, as totals are often left without a label."""
    if not row.has_number:
        return None
    for at, cell in enumerate(row.cells[:_MOST_COLUMNS]):
        if (match := _LABEL.fullmatch(cell)) and (at < 3 or not match["more"]):
            return Summary(row, at, not match["more"], MEANS if match["mean"] else SUMS)
    if _OTHER.fullmatch(row.cells[0]):
        return Summary(row, 0, False, OTHER)
    return None if row.cells[0] else Summary(row, 0, False, SUMS)


class Sums:
    """The sums of some columns under either decimal mark, and the labels that were looked for."""

    def __init__(self, summaries: Sequence[Summary], width: int) -> None:
        self._summaries = summaries
        self._numeric = sorted({at for s in summaries for at in s.numeric if at < width})
        self.positions = sorted({*self._numeric, *(min(s.position, width - 1) for s in summaries)})
        # Sums, counts of values, and counts of values other than zero.
        self._sums = np.zeros((3, len(_MARKS), len(self._numeric)))
        self.levels: set[str] = set()

    def add(self, cells: Cells) -> None:
        def text(at: int) -> pl.Series:
            return cells.columns[at].cast(pl.String, strict=False).str.strip_chars()

        for summary in self._summaries:
            if summary.position in cells.columns and summary.label in text(summary.position):
                self.levels.add(summary.label)
        if self._numeric and len(cells.ids):
            joined = pl.concat([cells.columns[at].cast(pl.String) for at in self._numeric])
            self._add(_both_ways(joined).reshape(len(_MARKS), len(self._numeric), -1))

    def add_row(self, row: Row) -> None:
        self._add(_values(row, self._numeric)[..., None])

    def _add(self, values: Floats) -> None:
        present = np.isfinite(values)
        values = np.where(present, values, 0)
        self._sums += [values.sum(axis=2), present.sum(axis=2), (values != 0).sum(axis=2)]

    def held_by(self, summary: Summary) -> str | None:
        """SUMS or MEANS if the row holds them, up to rounding."""
        sums, counts, nonzero = self._sums
        values = _values(summary.row, self._numeric)
        telling = np.isfinite(values) & (nonzero > (1 if summary.label else 3))
        columns, tolerance = int(telling.any(axis=0).sum()), 5e-3 if summary.label else 1e-9

        def matches(expected: Floats) -> int:
            return int((telling & np.isclose(values, expected, tolerance, 0)).any(axis=0).sum())

        # Beside its exact label one sum is proof enough, since a rate does not add up.
        needed = 1 if summary.exact or (summary.label and columns < 2) else 2
        if summary.of == SUMS and matches(sums) >= needed:
            return SUMS
        means = matches(sums / np.maximum(counts, 1))
        return MEANS if (summary.exact or summary.of == MEANS) and means == columns > 0 else None


def _values(row: Row, positions: list[int]) -> Floats:
    cells = [row.cells[at] if at < len(row.cells) else "" for at in positions]
    return _both_ways(pl.Series(cells, dtype=pl.String))


def _both_ways(cells: pl.Series) -> Floats:
    cells = cells.str.strip_chars()
    return np.array([numbers.parse(cells, mark).to_numpy() for mark in _MARKS])
