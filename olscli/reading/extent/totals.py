"""Whether a first or last row holds the totals of the others. Every column has a say."""

import re
import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.reading.extent.rows import Row
from olscli.reading.table import Cells
from olscli.reading.values import numbers
from olscli.stats.arrays import Floats

_TOTAL = (
    r"(sub-?)?total(s|e|es|t| g[eé]n[eé]ral)?|totaal|sum( total)?|summ?[ae]|(ins)?gesamt(summe)?"
    r"|all|overall|razem|celkem|toplam|yhteensä|összesen|i ?alt|итого|всего|合[計计]|总计|합계|Σ"
)
_MEAN = r"mean|average|avg\.?|mittelwert|durchschnitt|moyenne|promedio"
_LABEL = re.compile(
    rf"(?i)[*(\[]*((grand|overall|column)[ _]?|(?P<whose>.{{1,40}}\W)(?=total))??"
    rf"((?P<mean>{_MEAN})|{_TOTAL})[*)\]:]*(?P<more>\W.*)?"
)
_OTHER = re.compile(
    r"(?i)(s\.?d\.?|std?\.? ?(dev\w*\.?)?|standard deviation|variance|median"
    r"|m(in|ax)(imum)?|count|n):?"
)
_RATING = re.compile(r"(?i)\b(good|poor|bad|fair|excellent|high|low|above|below)\b")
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
        """Whether a different row has the same label. The same totals may stand at both ends."""
        at, cells = self.position, self.row.cells
        return any(row.cells[at : at + 1] == [self.label] and row.cells != cells for row in others)

    def is_rating(self, others: Iterable[Row]) -> bool:
        """Average stands between good and poor, too."""
        labels = (cell for row in others for cell in row.cells[self.position :][:1])
        return self.label.lower() == "average" and any(map(_RATING.search, labels))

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
        if match := _LABEL.fullmatch(cell):
            exact = not (match["more"] or match["whose"])
            if exact or at < 3:
                return Summary(row, at, exact, MEANS if match["mean"] else SUMS)
    if _OTHER.fullmatch(row.cells[0]):
        return Summary(row, 0, False, OTHER)
    return None if row.cells[0] else Summary(row, row.cells.index(row.filled[0]) - 1, False, SUMS)


class Sums:
    """The columns' sums under either decimal mark. Any thread may add to them."""

    def __init__(self, width: int) -> None:
        # Sums, counts of values, and counts of values other than zero.
        self._sums = np.zeros((3, len(_MARKS), width))
        self._lock = threading.Lock()

    def add_numbers(self, position: int, values: pl.Series) -> None:
        found = np.array([values.sum(), values.count(), (values != 0).sum()])
        with self._lock:
            self._sums[..., position] += found[:, None]

    def add_cells(self, cells: Cells, positions: list[int]) -> None:
        if positions and len(cells.ids):
            joined = pl.concat([cells.columns[at].cast(pl.String) for at in positions])
            self._add(positions, _both_ways(joined).reshape(len(_MARKS), len(positions), -1))

    def add_row(self, summary: Summary) -> None:
        positions = self.positions(summary)
        self._add(positions, _values(summary.row, positions)[..., None])

    def _add(self, positions: list[int], values: Floats) -> None:
        present = np.isfinite(values)
        values = np.where(present, values, 0)
        with self._lock:
            self._sums[..., positions] += np.sum([values, present, values != 0], axis=3)

    def positions(self, *summaries: Summary) -> list[int]:
        """The columns in which these rows have numbers."""
        return sorted({at for s in summaries for at in s.numeric if at < self._sums.shape[2]})

    def held_by(self, summary: Summary) -> str | None:
        """SUMS or MEANS if the row holds them, up to rounding."""
        positions = self.positions(summary)
        sums, counts, nonzero = self._sums[..., positions]
        values = _values(summary.row, positions)
        telling = np.isfinite(values) & (nonzero > (1 if summary.label else 3))
        columns, tolerance = int(telling.any(axis=0).sum()), 5e-3 if summary.label else 1e-9

        def matches(expected: Floats, rounding: Floats | float = 0) -> int:
            close = np.isclose(values, expected, tolerance, rounding)
            return int((telling & close).any(axis=0).sum())

        # Beside its exact label one sum is proof enough, since a rate does not add up.
        needed = 1 if summary.exact or (summary.label and columns < 2) else 2
        if summary.of == SUMS and matches(sums) >= needed:
            return SUMS
        decimals = (re.search(r"[.,]([0-9]+)", summary.row.cells[at]) for at in positions)
        rounding = np.array([0.51 / 10 ** len(found[1]) if found else 0 for found in decimals])
        means = matches(sums / np.maximum(counts, 1), rounding)
        return MEANS if (summary.exact or summary.of == MEANS) and means == columns > 0 else None


def _values(row: Row, positions: list[int]) -> Floats:
    cells = [row.cells[at] if at < len(row.cells) else "" for at in positions]
    return _both_ways(pl.Series(cells, dtype=pl.String))


def _both_ways(cells: pl.Series) -> Floats:
    cells = cells.str.strip_chars()
    return np.array([numbers.parse(cells, mark).to_numpy() for mark in _MARKS])
