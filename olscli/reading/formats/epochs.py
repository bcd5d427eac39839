"""Stata, SPSS and SAS store a date as a number, and only its display format says what it counts."""

import re
from datetime import date
from typing import NamedTuple

import polars as pl

from olscli.reading.formats.extensions import month_starts


class Clock(NamedTuple):
    unit: str  # a key of _MICROSECONDS or _MONTHS, or "week"
    epoch: date | None  # None for a duration


_1960, _1582, _1970 = date(1960, 1, 1), date(1582, 10, 14), date(1970, 1, 1)
_DAY = 86_400_000_000
_MICROSECONDS = {"day": _DAY, "s": 1_000_000, "ms": 1_000, "ms with leaps": 1_000}
_MONTHS = {"month": 1, "quarter": 3, "half": 6}
# The months that a leap second came just before.
_LEAPS = [(y, 1) for y in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
_LEAPS += [(y, 7) for y in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)]

# The first pattern that matches counts. Stata's %ty is left as the year's number.
_CLOCKS = {
    "Stata": {
        r"%-?t[cC](HH|Hh|hH|hh|MM|mm|SS|ss|[AaPp]\.?[Mm]|[:._s])+": Clock("ms", None),
        r"%-?tc.*": Clock("ms", _1960),
        r"%-?tC.*": Clock("ms with leaps", _1960),
        r"%-?t?d.*": Clock("day", _1960),
        r"%-?tw.*": Clock("week", _1960),
        r"%-?tm.*": Clock("month", _1960),
        r"%-?tq.*": Clock("quarter", _1960),
        r"%-?th.*": Clock("half", _1960),
    },
    "SPSS": {
        r"[DM]?TIME[\d.]*": Clock("s", None),
        r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": Clock("s", _1582),
    },
    "SAS": {
        r"(TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM\w+"
        r"|(B|E|IS)8601(T[MXZ]|LZ))[\d.]*": Clock("s", None),
        r"(DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*|EURDFDT"
        r"|(B|E|IS)8601(D[NTXZ]|LX))[\d.]*": Clock("s", _1960),
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(DOW|MON)NAME|JUL(DAY|IAN)"
        r"|MONTH|MONYY|YYMON|QTRR?|YEAR|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|NLDATE\w*"
        r"|EURDF\w+|MINGUO|NENGO|(B|E|IS)8601DA)[\d.]*": Clock("day", _1960),
    },
}


def clock_of(program: str, display: str | None) -> Clock | None:
    display = (display or "") if program == "Stata" else (display or "").upper()
    return next((c for shape, c in _CLOCKS[program].items() if re.fullmatch(shape, display)), None)


def moments(counts: pl.Series, clock: Clock) -> pl.Series:
    """Dates, times or durations. A week, month or quarter is its first day."""
    unit, epoch = clock
    counts = counts.cast(pl.Float64).fill_nan(None)
    if unit in _MONTHS:
        return month_starts(counts.floor().cast(pl.Int64) * _MONTHS[unit] - 120)
    if unit == "week":  # Each of Stata's years has 52, from January 1.
        weeks = counts.floor().cast(pl.Int64)
        return (month_starts(weeks // 52 * 12 - 120).to_physical() + weeks % 52 * 7).cast(pl.Date)
    # Whole units apart from their fraction: microseconds since 1582 are too many for a float.
    whole, size = counts.floor(), _MICROSECONDS[unit]
    ticks = whole.cast(pl.Int64) * size + ((counts - whole) * size).round().cast(pl.Int64)
    if epoch is None:
        return ticks.cast(pl.Duration("us"))
    ticks += (epoch - _1970).days * _DAY
    for year, month in sorted(_LEAPS) if unit == "ms with leaps" else []:
        ticks -= (ticks >= (date(year, month, 1) - _1970).days * _DAY).cast(pl.Int64) * 1_000_000
    stamps = ticks.cast(pl.Datetime("us"))
    return stamps if (ticks % _DAY != 0).any() else stamps.cast(pl.Date)
