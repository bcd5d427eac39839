"""Cells that each have a type of their own, as in a sheet, JSON or a list, as one column."""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import polars as pl

_DTYPES: list[tuple[set[type], pl.DataType]] = [
    ({str}, pl.String()),
    ({bytes}, pl.Binary()),
    ({bool}, pl.Boolean()),
    ({int}, pl.Int64()),
    ({int, float}, pl.Float64()),
    ({date}, pl.Date()),
    ({time}, pl.Time()),
    ({timedelta}, pl.Duration("us")),
]


class Stored(NamedTuple):
    cells: pl.Series
    # Where numbers stand among text, `cells` spells them all, and this keeps them as they were.
    numbers: pl.Series | None = None


def column_of(values: Sequence[Any]) -> Stored:
    if (cells := _uniform(values)) is not None:
        return Stored(cells)
    values = [_plain(value) for value in values]
    if (cells := _uniform(values)) is not None:
        return Stored(cells)
    if all(value is None or isinstance(value, date) for value in values):
        return Stored(pl.Series([_moment(value) for value in values], dtype=pl.Datetime("us")))
    numbers = pl.Series([_number(value) for value in values], dtype=pl.Float64)
    return Stored(pl.Series([spelt(value) for value in values], dtype=pl.String), numbers)


def spelt(value: Any) -> str | None:
    """A cell as text that means the same."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    if isinstance(value, timedelta):
        value = _number(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    return None if value is None else str(value)


def _uniform(values: Sequence[Any]) -> pl.Series | None:
    found = set(map(type, values)) - {type(None)}
    for types, dtype in _DTYPES:
        if found <= types:
            cells = pl.Series(values, dtype=dtype, strict=False)
            # Integers of more than 64 bits are labels, and must keep every digit.
            lost = int in found and cells.null_count() > values.count(None)
            return None if lost else cells
    return None


def _plain(value: Any) -> Any:
    """As one of Python's own types, with None for any library's missing value."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ == "NAType" or (value != value) is True:
        return None
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value


def _moment(value: date | None) -> datetime | None:
    if not isinstance(value, datetime):
        return None if value is None else datetime.combine(value, time())
    return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value


def _number(value: Any) -> float | None:
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    return float(value) if type(value) in (int, float) else None
