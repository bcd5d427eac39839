"""Times to whole periods: what "one period before" means in this data."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.phrases import quoted
from olscli.stats.arrays import Floats, Ints

Scale = Callable[[Floats], Floats]

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_MILLISECONDS = {"hour": 3_600_000, "minute": 60_000, "second": 1_000, "millisecond": 1}
_UNITS = (*_MONTHS, "week", "weekday", "day", *_MILLISECONDS)
_DAY = 86_400_000
_SLACK = 0.06  # of a step, since files round a twelfth of a year
_CHUNK = 1 << 18
_EPOCH = date(1970, 1, 1).toordinal()


class Step(NamedTuple):
    words: str  # as --step would take them
    scale: Scale
    origin: float = 0
    size: float = 1

    def periods(self, times: Floats) -> Ints:
        """Counted from the earliest time. A time between two periods belongs to the later."""
        return np.ceil(self.positions(times) - _SLACK).astype(np.int64)

    def positions(self, times: Floats) -> Floats:
        return (self.scale(times) - self.origin) / self.size


def parse_step(text: str) -> tuple[float | None, str | None]:
    """The count and the unit, either of which may be left out."""
    text = {"daily": "day", "annual": "year"}.get(text.lower().strip(), text.lower().strip())
    units = "|".join(_UNITS)
    match = re.fullmatch(
        rf"(?:1 )?(observed)(?: time)?|([0-9.e-]+)? *(?:({units})(?:s|ly)?)?", text
    )
    with suppress(ValueError):
        if match and text:
            count, unit = float(match[2]) if match[2] else None, match[1] or match[3]
            if count is None or (0 < count < 1e18 and (count % 1 == 0 or not unit)):
                return count, unit
    raise UsageError(
        "--step takes years, quarters, months, weeks, weekdays, days, observed, a number, or a "
        f"span such as '15 minutes', not {quoted(text)}."
    )


def find_step(times: Floats, name: str, dated: bool, asked: str | None = None) -> Step:
    """From the distinct times in order: days since 1970 if `dated`, else as the file has them."""
    count, unit = parse_step(asked) if asked else (None, None)
    if len(times) and (size := max(-times[0], times[-1])) > (4e6 if dated else 1e19):
        raise DataError(f"{quoted(name)} holds {size:g}, too large to be a time.")
    if unit == "observed" or not len(times):
        return Step("1 observed time", partial(_observed, times))
    if calendar := (np.asarray, "day") if dated else _coded(times, unit):
        to_days, natural = calendar
        days = to_days(times)
        if not asked:
            count, unit = _calendar_step(days) if len(days) > 1 else (1, natural)
        count, unit = count or 1, unit or natural
        in_units = partial(_in_units, unit, _zone_shift(days))
        scale: Scale = lambda values: in_units(to_days(values))  # noqa: E731
    elif unit in (None, "year"):
        count, scale = count or (1 if unit else _common_difference(times)), np.asarray
        if re.search("(?i)year|^yr$", name) and count % 1 == 0 and times[0] >= 1000:
            unit = "year"
    else:
        raise DataError(
            f"{quoted(name)} holds plain numbers, which have no {unit}s. If it counts them, "
            f"use --step {count or 1:g}"
        )
    words = f"{count:.12g}" + (f" {unit}{'s' * (count != 1)}" if unit else "")
    step = Step(words, scale, float(np.floor(scale(times[:1])[0]) if calendar else times[0]), count)
    for start in range(0, len(times), _CHUNK):
        _check(step, times[start : start + _CHUNK], name, dated)
    return step


def _observed(times: Floats, values: Floats) -> Floats:
    ordered, inverse = np.unique(values, return_inverse=True)  # A search in order stays in cache.
    return np.searchsorted(times, ordered).astype(float)[inverse]


def _check(step: Step, times: Floats, name: str, dated: bool) -> None:
    positions = step.positions(times)
    if not positions[-1] < 2**53:
        raise DataError(
            f"{quoted(name)} spans too many steps of {step.words}. Give a longer --step."
        )
    if (between := np.abs(positions - np.round(positions)) > _SLACK).any():
        time = times[between.argmax()]
        shown = np.datetime64(int(np.floor(time)), "D") if dated else f"{time:.15g}"
        raise DataError(
            f"{shown} in {quoted(name)} falls between steps of {step.words}. --step observed "
            "counts the times that occur; to reach further back, write a lag such as lag(x, 5)."
        )


def _common_difference(times: Floats) -> float:
    gaps = np.diff(times)
    if not len(gaps) or (gaps.min() == 1 and not (gaps % 1).any()):
        return 1
    if (gaps % 1).any():
        steps = np.round((times - times[0]) / (gaps.sum() / np.round(gaps / gaps.min()).sum()))
        size = float((times[-1] - times[0]) / steps[-1])
        if np.abs((times - times[0]) / size - steps).max() < _SLACK:
            return size
    for places in range(10):
        whole = np.round(gaps * 10**places)
        if (
            np.abs(whole - gaps * 10**places).max() < 1e-3
            and 0 < whole.min() <= whole.max() < 2**62
        ):
            return float(np.gcd.reduce(whole.astype(np.int64)) / 10**places)
    return float(gaps.min())


def _coded(times: Floats, unit: str | None) -> tuple[Scale, str] | None:
    """How to read 20240131, 202312, 20234, 202352, 2023.4 or 2023.12 as days, and their unit."""

    def first_day(months: int) -> Callable[[int, int], date]:
        return lambda year, part: date(year, (part - 1) * months + 1, 1)

    # The unit, the digits after the year and after the point, and the date of a year and its part.
    codes: list[tuple[str, int, int, Callable[[int, int], date]]] = [
        ("day", 4, 0, lambda year, part: date(year, *divmod(part, 100))),
        ("month", 2, 0, first_day(1)),
        ("week", 2, 0, lambda year, part: date.fromisocalendar(year, part, 1)),
        ("quarter", 1, 0, first_day(3)),
        ("quarter", 1, 1, first_day(3)),
        ("month", 2, 2, first_day(1)),
    ]
    for at, (natural, digits, places, day_of) in enumerate(codes):
        first, last = times[[0, -1]] * 10**places // 10**digits
        # The rarer codes are believed only where they cross a new year.
        if 1500 <= first <= last <= 2500 and (at < 2 or first < last or unit == natural):
            scaled, to_days = times * 10**places, partial(_decoded, digits, places, day_of)
            # Single precision, as in Stata, holds 1947.06 as 1947.0600586.
            if np.abs(scaled - np.round(scaled)).max() < 1e-4 * 10**places:
                with suppress(ValueError):
                    to_days(times)
                    return to_days, natural
    return None


def _decoded(digits: int, places: int, day_of: Callable[[int, int], date], times: Floats) -> Floats:
    codes, inverse = np.unique(np.round(times * 10**places), return_inverse=True)
    days = [day_of(*divmod(int(code), 10**digits)).toordinal() - _EPOCH for code in codes]
    return np.array(days, float)[inverse]


def _zone_shift(days: Floats) -> float:
    """Midnight in Europe is shortly before midnight in UTC, by an hour more in summer."""
    clock = days % 1
    return 0.13 if ((clock == 0) | (clock > 0.87)).all() else 0


def _in_units(unit: str, shift: float, days: Floats) -> Floats:
    if unit in _MILLISECONDS:
        return np.round(days * _DAY) // _MILLISECONDS[unit]
    days = np.floor(days + shift)
    if unit in _MONTHS:
        months = days.astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
        return (months // _MONTHS[unit]).astype(float)
    weeks, weekday = np.divmod(days + 3, 7)  # from Monday
    return {"week": weeks, "day": days, "weekday": 5 * weeks + np.minimum(weekday, 4.5)}[unit]


def _calendar_step(times: Floats) -> tuple[float, str]:
    shift = _zone_shift(times)

    def gaps(unit: str) -> Ints:
        return np.diff(_in_units(unit, shift, times)).astype(np.int64)

    def common(unit: str, larger: dict[str, int]) -> tuple[float, str]:
        """The greatest common divisor of the gaps, in the largest unit that divides it."""
        size = int(np.gcd.reduce(gaps(unit))) or 1
        return next(((size // n, name) for name, n in larger.items() if not size % n), (size, unit))

    days, apart = _in_units("day", shift, times), gaps("day")
    if not apart.all() or np.ptp((times + shift) % 1) > 0.14:
        return common("millisecond", _MILLISECONDS)
    stamps = days.astype(np.int64).astype("M8[D]")
    # Days into the month, of each date or of the next day, which for a month's end is always 0.
    monthly = any(np.ptp((d - d.astype("M8[M]")).astype(int)) == 0 for d in (stamps, stamps + 1))
    regular = apart.min() > 1 and not (apart % apart.min()).any()
    if monthly or (not regular and apart.min() >= 25 and gaps("month").all()):
        if common("month", _MONTHS) == (1, "month"):  # The date may wander, as a year's end does.
            for unit, least in (("year", 330), ("quarter", 80)):
                if apart.min() >= least and gaps(unit).all() and not monthly:
                    return common(unit, {})
        return common("month", _MONTHS)
    if np.gcd.reduce(apart) > 1:
        return common("day", {"week": 7})
    if gaps("week").all() and np.median(apart) == 7:  # Holidays move some dates.
        return 1, "week"
    return 1, "weekday" if ((days + 3) % 7 < 5).all() and gaps("week").any() else "day"
