"""Round values to mark on an axis, and their labels."""

import datetime as dt
import math
from collections.abc import Iterator

from olscli.render.picture import Axis

Ticks = dict[float, str]

_EPOCH = dt.datetime(1970, 1, 1)
_DAY = 86_400
_FIRST, _LAST = (dt.datetime.min - _EPOCH).days, (dt.datetime.max - _EPOCH).days
_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_MONTHS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)))


def ticks(axis: Axis, most: int, room: float = math.inf) -> Ticks:
    """The finest that are at most so many, and whose labels fit side by side in `room` letters."""
    if axis.names:
        longest = max(min(max(map(len, axis.names)), int(min(room, 1e3)) // len(axis.names) - 1), 8)
        every = math.ceil(len(axis.names) * (min(max(map(len, axis.names)), longest) + 1) / room)
        return {
            at: shortened(name, longest)
            for at, name in enumerate(axis.names)
            if at % max(every, 1) == 0
        }
    found: Ticks = {}
    dates = axis.dates and axis.low > _FIRST and axis.high < _LAST
    for finer in _dates(axis.low, axis.high) if dates else _numbers(axis):
        gaps = [b - a for a, b in zip(finer, list(finer)[1:], strict=False)]
        space = room * min(gaps, default=math.inf) / (axis.high - axis.low)
        if len(found) > 1 and (len(finer) > most or max(map(len, finer.values())) + 2 > space):
            break
        found = finer
    return found


def shortened(text: str, most: int) -> str:
    """Names differ at their ends as often as at their starts, so the middle goes."""
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}..{text[1 - most // 2 :]}"


def _multiples(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step), math.floor(high / step) + 1)


def _numbers(axis: Axis) -> Iterator[Ticks]:
    """Steps of 5, 2 and 1 times a power of ten, from coarse to fine."""
    top = math.floor(math.log10(axis.high - axis.low))
    size = math.floor(math.log10(max(-axis.low, axis.high)))
    for power in range(top, -1 if axis.whole else top - 2, -1):
        spelling = f"z.{max(-power, 0)}f"
        if not -5 < size < 7 and size - power < 5:
            spelling = f".{size - power + 1}g"
        for digit in (5, 2, 1):
            counts = _multiples(axis.low, axis.high, digit * 10.0**power)
            values = (float(f"{count * digit}e{power}") for count in counts)
            yield {value: format(value, spelling) for value in values}


def _dates(low: float, high: float) -> Iterator[Ticks]:
    first, last = (_EPOCH + dt.timedelta(day) for day in (low, high))
    first_month, last_month = (12 * day.year + day.month - 1 for day in (first, last))
    for step in reversed(_MONTHS):
        counts = _multiples(first_month, last_month, step)
        starts = (dt.datetime(n * step // 12, n * step % 12 + 1, 1) for n in counts)
        yield {
            (start - _EPOCH).days: start.isoformat()[: 7 if step < 12 else 4]
            for start in starts
            if start >= first
        }
    for step in (14 * _DAY, 7 * _DAY, 2 * _DAY, _DAY, *reversed(_SECONDS)):
        end = 10 if step >= _DAY else 16 if step >= 60 else 19
        seconds = [count * step for count in _multiples(low * _DAY, high * _DAY, step)]
        texts = [(_EPOCH + dt.timedelta(seconds=s)).isoformat(" ")[:end] for s in seconds]
        # A time of day has its date only where that changes.
        yield {
            second / _DAY: text[11:] if before[:10] == text[:10] else text
            for second, text, before in zip(seconds, texts, ["", *texts], strict=False)
        }
