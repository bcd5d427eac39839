"""Dates and times as days since 1970-01-01."""

import re
from datetime import datetime
from itertools import product

import polars as pl

from olscli.errors import UsageError
from olscli.phrases import quoted

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
SHAPE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ T,])"
    r"|^\d{4}([-/](0[1-9]|1[0-2])|[- :]?(Q[1-4]|H[12]|M(0?[1-9]|1[0-2])|W[0-5]?\d))$"
    r"|^((0?[1-9]|1[0-2])/|Q[1-4][- /]?)(19|20)\d\d$|^\d{4}年\d\d?月|^(19|20)\d{6}[ T]\d\d:?\d\d"
    rf"|^\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?$|^\d{{4}}[- /]?{_MONTH}($|[- /]\d)"
    rf"|^({_WEEKDAY})?(\d\d?(st|nd|rd|th)?[- /]?)?{_MONTH}(\. |[- /])?\d"
).replace(r"\d", "[0-9]")
# As in 20240131, which is also a number.
COMPACT = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])(\.0+)?$"
# Dates whose day and month could be either way round. With points, the day is first everywhere.
_TWO_WAYS = r"^([0-9]{1,2})[-/]([0-9]{1,2})[-/][0-9]{2}"
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%Y/%m", "%Y-%B-%d", "%Y %B %d"]
_YEAR_LAST = ["%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%d/%B/%Y", "%d%B%Y", "%B %d, %Y", "%B %d %Y"]
_YEAR_LAST += ["%B-%d-%Y", "%B %Y", "%B-%Y"]
_ORDERED = {"day": ["%d/%m/%Y", "%d-%m-%Y"], "month": ["%m/%d/%Y", "%m-%d-%Y"]}
_ISO_WEEK = "%G-W%V-%u"
_CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
_MICROSECONDS = 86_400e6


def days(moments: pl.Series) -> pl.Series:
    if moments.dtype == pl.Date:
        return moments.to_physical().cast(pl.Float64)
    unit = "ns" if moments.dtype == pl.Time else getattr(moments.dtype, "time_unit", "us")
    per_day = _MICROSECONDS * {"ms": 1e-3, "us": 1, "ns": 1e3}[unit]
    return moments.to_physical().cast(pl.Float64) / per_day


def are_spans(cells: pl.Series) -> bool:
    """Whether they are all like 2010-11 and 2011-12, which are school or fiscal years."""
    first, second = cells.str.slice(0, 4), cells.str.extract(r"^[0-9]{4}[-/]([0-9]{2})$")
    spans = (first.cast(pl.Int32, strict=False) + 1) % 100 == second.cast(pl.Int32)
    return 1 < spans.sum() == len(cells)


def evidence(cells: pl.Series) -> tuple[str | None, int | None]:
    """Whether the cells show the day or the month first, and the first that fits either."""
    if not cells.str.contains(_TWO_WAYS).any():
        return None, None
    first, second = (cells.str.extract(_TWO_WAYS, group).cast(pl.Int8) for group in (1, 2))
    by_day, by_month = (first > 12).sum(), (second > 12).sum()
    either = ((first != second) & (first <= 12) & (second <= 12)).arg_true()
    shown = None if not (by_day or by_month) else "day" if by_day >= by_month else "month"
    return shown, either[0] if len(either) else None


def first_showing(cells: pl.Series, first: str) -> int:
    """The first cell that can only have the "day" or the "month" first."""
    day = cells.str.extract(_TWO_WAYS, 1 if first == "day" else 2).cast(pl.Int8)
    return (day > 12).arg_max() or 0


def parse(cells: pl.Series, first: str, given: str | None) -> pl.Series:
    """Null from the first cell whose spelling is unknown. Times with a zone are taken to UTC."""
    values = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    while len(rest := (values.is_null() & cells.is_not_null()).arg_true()):
        spelling = given or _spelling(cells[rest[0]], first)
        if spelling is None:
            cells = _tidied(cells)
            if (spelling := _spelling(cells[rest[0]], first)) is None:
                break
        moments = _moments(cells.gather(rest), spelling)
        read = days(moments)
        if "%Y" in spelling:  # polars would take 24 for the year 0024.
            read.scatter((moments.dt.year() < 100).arg_true(), None)
        elif "%y" in spelling and not given:  # 50 could be 1950 or 2050.
            read.scatter((moments.dt.year() >= 2040).arg_true(), None)
        elif not re.search("%[yGFDs+]", spelling):  # a time of day
            read %= 1
        values.scatter(rest, read)
        if read[0] is None or given:
            break
    return values


def _moments(cells: pl.Series, spelling: str) -> pl.Series:
    if re.search("%[HIkl]", spelling) and "%M" not in spelling:  # polars needs the minutes.
        cells, spelling = cells + " 00", spelling + " %M"
    try:
        return cells.str.to_datetime(spelling, strict=False, time_unit="us")
    except pl.exceptions.PolarsError:
        raise UsageError(
            f"--date-format {quoted(spelling)} is not a spelling of dates that can be read. "
            "Write one like '%d/%m/%Y' or '%Y-%m-%d %H:%M'."
        ) from None


def _tidied(cells: pl.Series) -> pl.Series:
    """Without weekdays and ordinal endings, and with 20240131, 2024m1 and the like spelt out."""
    for pattern, plain in {
        f"(?i)^{_WEEKDAY}": "",
        "([0-9])(st|nd|rd|th)": "${1}",
        r"(?i)sept\b": "Sep",
        r"(?i)([a-z])\. ": "${1} ",
        r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0+$|$|([ T]))": "${1}-${2}-${3}${4}",
        r"T(\d\d)(\d\d)(\d\d)": "T${1}:${2}:${3}",
        r"^(\d{4})年(\d\d?)月(\d\d?)日": "${1}-${2}-${3}",
        r"(?i)^(\d{4})(?:[- :]?M|年)(\d\d?)月?$": "${1}-${2}-01",
        r"^(\d\d?)/(\d{4})$": "${2}-${1}-01",
        rf"(?i)^(\d{{4}})[- /]?{_MONTH}$": "${2} ${1}",
        r"(?i)^(Q\d)[- /]?(\d{4})$": "${2}${1}",
        r"(?i)^(\d{4})[- :]?Q": "${1}Q",
        r"(?i)^(\d{4})[- :]?H": "${1}H",
        r"(?i)^(\d{4})[- :]?W(\d\d?)$": "${1}-W${2}-1",
    }.items():
        cells = cells.str.replace(pattern, plain)
    starts = {"Q1": "-01", "Q2": "-04", "Q3": "-07", "Q4": "-10", "H1": "-01", "H2": "-07"}
    return cells.str.replace_many(starts)


def _spelling(example: str, first: str) -> str | None:
    """The format of one cell, in polars' notation."""
    year_last = [*_ORDERED[first], *_YEAR_LAST]
    # In Mar-24 the number could be a day.
    dates = [*_YEAR_FIRST, *year_last, *(d.replace("%Y", "%y") for d in year_last if "%d" in d)]
    dates.append(_ISO_WEEK)
    if ":" in example:
        zones = ["", "%z", " %z", " UTC", " GMT"]
        dates = ["".join(parts) for parts in product(dates, [" ", "T", ", ", ":"], _CLOCKS, zones)]
        dates += _CLOCKS
    # Python reads no more than microseconds, and no zone of hours alone.
    example = re.sub(
        r"(:\d\d\.\d{6})\d+", r"\1", re.sub(r"(:[\d.]+[-+]\d\d)$", r"\g<1>00", example)
    )
    for spelling in dates:
        if set(re.sub(r"%.|T| UTC| GMT", "", spelling)) <= set(example):
            for variant in {spelling, spelling.replace("%B", "%b")}:
                try:
                    datetime.strptime(example, variant)
                except ValueError:
                    continue
                return spelling.replace(".%f", "%.f").replace("%z", "%#z")
    return None
