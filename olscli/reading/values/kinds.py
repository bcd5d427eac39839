"""What a column holds."""

from enum import StrEnum
from typing import NamedTuple

import polars as pl

from olscli.reading.values import dates, numbers
from olscli.reading.values.missing import Missing

# 12 kg is a number with something in the way, not a category. 1st and 18-24 are categories.
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?[\p{L}°/²³]{1,6}$|^[A-Z]{1,3}\$? ?-?[0-9]+[.,][0-9.,]+$"
CODE = "^[A-Z]{2,5}$"
_SAMPLE_SIZE = 1_000

Counts = pl.Series | None  # how many rows each cell stands for, if not one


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
    def is_amount(self) -> bool:
        return self.kind == Kind.NUMBER and not self.label

    @property
    def id(self) -> str:
        return f"{'label' if self.label else self.kind} {self.name}"


def stored_kind(dtype: pl.DataType) -> Kind | None:
    """The kind that a column's type settles. None for text, which has to be interpreted."""
    if dtype.is_numeric() or dtype == pl.Duration:
        return Kind.NUMBER
    if dtype.is_temporal():
        return Kind.DATE
    if dtype == pl.Boolean:
        return Kind.BOOLEAN
    return None if dtype in (pl.String, pl.Null) else Kind.TEXT


def tally(cells: pl.Series) -> pl.DataFrame:
    """Each distinct cell with its count."""
    counts = cells.cast(pl.String).drop_nulls().alias("cell").value_counts()
    return counts.cast({"count": pl.Int64})


def sampled(*tallies: pl.DataFrame) -> pl.DataFrame:
    """Their sum, cut down to a sample of the distinct cells that no order of rows can change."""
    total = pl.concat(tallies).group_by("cell").sum() if len(tallies) > 1 else tallies[0]
    return total.bottom_k(_SAMPLE_SIZE, by=pl.col("cell").hash(0))


def kind_of(
    name: str, cells: pl.Series, missing: Missing, date_format: str | None, counts: Counts = None
) -> Kind | None:
    """Judged by most of the cells, so that a stray one is an error. None if all are missing."""
    if kind := stored_kind(cells.dtype):
        return kind
    cells = cells.cast(pl.String)
    first = cells[0] if len(cells) else None
    wordy = first and not date_format and first[0].isalpha() and not missing.is_one(name, first)
    if wordy and not cells.str.contains(r"(?i)\d|true|false").any():
        return Kind.TEXT
    absent = cells.null_count()
    if not date_format and len(cells) > absent == numbers.plain(cells, ".").null_count():
        return Kind.NUMBER
    cells = missing.removed(name, cells)
    telling = (cells.str.strip_chars("-–—") != "").fill_null(False)  # A dash says nothing.
    telling = telling if telling.any() else cells.is_not_null()
    cells = cells.filter(telling)
    if cells.is_empty():
        return None
    counts = None if counts is None else counts.filter(telling)

    def share(chosen: pl.Series) -> float:
        if counts is None:
            return int(chosen.sum()) / len(cells)
        return int(counts.filter(chosen).sum()) / int(counts.sum())

    distinct = cells.unique(maintain_order=True)
    if date_format and dates.parse(distinct, "day", date_format).null_count() < len(distinct) / 2:
        return Kind.DATE
    if share(cells.str.to_lowercase().is_in(["true", "false"])) > 0.5:
        return Kind.BOOLEAN
    digits = distinct.filter(distinct.str.contains(r"\d"))
    if digits.is_empty() or dates.are_spans(digits):
        return Kind.TEXT
    if digits.str.contains(dates.SHAPE).sum() >= len(distinct) / 2:
        return Kind.DATE
    numeric = numbers.parse(digits, ".").is_not_null() | numbers.parse(digits, ",").is_not_null()
    numeric |= digits.str.contains(_WITH_UNIT) & ~digits.str.contains("(st|nd|rd|th|s)$")
    found = digits.filter(numeric)
    mostly = len(found) >= len(distinct) / 2 or share(cells.is_in(found.implode())) >= 0.5
    return Kind.NUMBER if mostly else Kind.TEXT


def are_compact_dates(cells: pl.Series) -> bool:
    """Whether every one of these numbers is a date, as 20240131 is."""
    values = cells.drop_nulls().cast(pl.Float64, strict=False).drop_nulls().drop_nans()
    if not len(values) or not 19e6 < values[0] < 21e6:
        return False
    return values.cast(pl.String).str.contains(dates.COMPACT).all()
