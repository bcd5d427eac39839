"""What a column holds."""

from enum import StrEnum
from typing import NamedTuple

import polars as pl

from olscli.reading.table import Column
from olscli.reading.values import dates, numbers
from olscli.reading.values.missing import Missing

# 12 kg is a number with something in the way, not a category. 1st and 18-24 are categories.
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?[\p{L}°/²³]{1,6}$|^[A-Z]{1,3}\$? ?-?[0-9]+[.,][0-9.,]+$"


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "boolean"
    TEXT = "text"


class Field(NamedTuple):
    """One way of reading a column: as float64 (text as text), or as labels to group by."""

    name: str
    kind: Kind
    label: bool = False

    @property
    def id(self) -> str:
        return f"{'label' if self.label else 'value'} {self.name}"


def kind_of(column: Column, missing: Missing, date_format: str | None) -> Kind | None:
    """Judged by most of the cells, so that a stray one is an error. None if all are missing."""
    name, cells, _ = column
    if cells.dtype.is_numeric():
        return Kind.NUMBER
    if cells.dtype.is_temporal():
        return Kind.DATE
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        return Kind.TEXT
    cells = cells.cast(pl.String).drop_nulls()
    if not date_format and len(cells) and not numbers.plain(cells, ".").null_count():
        return Kind.NUMBER
    cells = missing.removed(name, cells).drop_nulls()
    if cells.is_empty():
        return None
    if (others := cells.filter(cells.str.strip_chars("-–—") != "")).len():
        cells = others  # A dash says nothing about its column.
    distinct = cells.unique(maintain_order=True)
    if date_format and dates.parse(distinct, "day", date_format).null_count() < len(distinct) / 2:
        return Kind.DATE
    if cells.str.to_lowercase().is_in(["true", "false"]).sum() > len(cells) / 2:
        return Kind.BOOLEAN
    digits = distinct.filter(distinct.str.contains(r"\d"))
    if digits.is_empty():
        return Kind.TEXT
    if digits.str.contains(dates.SHAPE).sum() >= len(distinct) / 2:
        return Kind.DATE
    numeric = numbers.parse(digits, ".").is_not_null() | numbers.parse(digits, ",").is_not_null()
    numeric |= digits.str.contains(_WITH_UNIT) & ~digits.str.contains("(st|nd|rd|th|s)$")
    found = digits.filter(numeric)
    mostly = len(found) >= len(distinct) / 2 or cells.is_in(found.implode()).sum() >= len(cells) / 2
    return Kind.NUMBER if mostly else Kind.TEXT
