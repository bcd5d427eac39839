"""The text of --at: columns, and a value for each."""

import re
from collections.abc import Callable
from contextlib import suppress

from olscli.errors import UsageError
from olscli.formula.names import cut
from olscli.phrases import figure, quoted
from olscli.results import Note

# A comma starts a new pair only if an equals sign follows, so a label may hold commas.
_BETWEEN = r",(?![^()=]*\))(?=(?:[^,()]|\([^()]*\))*=)"


def point_of(text: str, identify: Callable[[str], str]) -> dict[str, str]:
    """`identify` gives one spelling for each name, or refuses it."""
    point: dict[str, str] = {}
    for pair in filter(None, map(str.strip, re.split(_BETWEEN, text))):
        (typed, *_), equals = cut(pair, "=")
        if not equals:
            raise UsageError(f"--at takes pairs such as educ=16,exper=5, not {quoted(text)}.")
        if (name := identify(typed.strip("`"))) in point:
            raise UsageError(f"--at gives {quoted(name)} twice. Repeat --at for another point.")
        point[name] = pair[len(typed) :].partition("=")[2].strip().strip("\"'")
    return point


def shown(text: str) -> object:
    """A value as JSON has it."""
    with suppress(ValueError):
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
            return int(text)
        if re.search("[.eE]", text):
            return float(text)
    return text


def extrapolation(name: str, low: float, high: float) -> Note:
    """For a value beyond a variable's range in the data."""
    span = f"{name} runs from {figure(low)} to {figure(high)}"
    return Note("extrapolation", f"This extrapolates: in the data, {span}.")
