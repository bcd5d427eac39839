"""Names, counts and numbers as they stand in a sentence."""

import math
from collections.abc import Iterable, Mapping

# What a terminal would act on, and not show: the inside of a pattern's brackets.
CONTROL_CHARACTERS = "\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"


def quoted(text: object, longest: int = 60) -> str:
    text = str(text)
    return f"'{text}'" if len(text) <= longest else f"'{text[:longest]}...'"


def listed(items: Iterable[object], most: int = 8) -> str:
    names = [quoted(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float, digits: int = 4) -> str:
    """A number to some significant digits, and never fewer than its whole part."""
    if not math.isfinite(value):
        return "n/a"
    if value and not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    places = max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0)
    text = f"{value + 0.0:.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def pairs(values: Mapping[str, object]) -> str:
    """As in region = west, year = 2020."""
    return ", ".join(
        f"{k} = {figure(v, 15) if isinstance(v, float) else v}" for k, v in values.items()
    )


def p_value(p: float) -> str:
    if math.isnan(p):
        return "n/a"
    return f"{p:.3f}" if p >= 0.001 else f"{p:.1e}" if p > 1e-300 else "<1e-300"


def percent(share: float, digits: int = 3) -> str:
    return f"{figure(100 * share, digits)}%"
