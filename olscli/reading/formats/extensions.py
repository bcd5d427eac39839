"""Arrow's less common types, as the dates, categories and text that they stand for."""

import json

import polars as pl

from olscli.reading.formats.objects import Stored

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_MICROSECONDS_IN = {"h": 3_600_000_000, "min": 60_000_000, "s": 1_000_000, "ms": 1_000, "us": 1}
_OLD_UNITS = {"H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def ordinary(cells: pl.Series, category: bool = False) -> Stored:
    if isinstance(dtype := cells.dtype, pl.BaseExtension):
        name, cells = dtype.ext_name(), cells.ext.storage()
        if name == "pandas.period":
            cells = _period_starts(cells, json.loads(dtype.ext_metadata() or "")["freq"])
        elif name == "pandas.interval":
            closed = json.loads(dtype.ext_metadata() or "")["closed"]
            cells, category = _intervals(cells, closed), True
        elif name == "arrow.bool8":
            cells = cells != 0
    if cells.dtype == pl.Null:
        cells = cells.cast(pl.String)
    if category and not isinstance(cells.dtype, pl.Categorical | pl.Enum):
        cells = cells.cast(pl.String).cast(pl.Categorical)
    return Stored(cells)


def month_starts(months: pl.Series) -> pl.Series:
    """The first day of each month, counted from January 1970."""
    count = pl.lit(months)
    return pl.select(pl.date(1970 + count // 12, 1 + count % 12, 1)).to_series()


def _period_starts(counts: pl.Series, frequency: str) -> pl.Series:
    """pandas counts periods from 1970; in Q-MAR or W-SAT, the suffix says where they end."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    unit = _OLD_UNITS.get(unit, unit)
    if unit in _MONTHS_IN:
        return month_starts(counts * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11)
    if unit in _MICROSECONDS_IN:
        return (counts * _MICROSECONDS_IN[unit]).cast(pl.Datetime("us"))
    if unit == "W":
        counts = 7 * counts - 10 + _WEEKDAYS.index(end or "SUN")
    elif unit == "B":  # 1970 began on a Thursday.
        counts = counts + 2 * ((counts + 3) // 5)
    return counts.cast(pl.Datetime("ns") if unit == "ns" else pl.Date)


def _intervals(cells: pl.Series, closed: str) -> pl.Series:
    left, right = (cells.struct[side].cast(pl.String) for side in ("left", "right"))
    opening = "[" if closed in ("left", "both") else "("
    return opening + left + ", " + right + ("]" if closed in ("right", "both") else ")")
