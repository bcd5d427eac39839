"""Numbers lined up on the point, in type whose characters differ in width."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from olscli.render.document import Table
from olscli.render.numbers import Number, point, shapes

_LINE = 14  # characters
# A digit or a star is half an em, and so is the usual letter.
_EMS = {".": 0.25, ",": 0.25, "(": 0.333, ")": 0.333, "-": 0.333, "e": 0.444, "%": 0.833}


class Cell(NamedTuple):
    """Set between blanks as wide as `before` and `after`, a column's numbers are equally wide on
    each side of the point. So they line up, whether they are centred or flush right."""

    text: str
    before: str = ""
    after: str = ""


def is_number(text: str) -> bool:
    return isinstance(text, Number) and math.isfinite(text.value)


def aligned(table: Table) -> list[tuple[Cell, ...]]:
    return list(zip(*map(_column, zip(*table.rows, strict=True)), strict=True))


def ems(text: str) -> float:
    return sum(_EMS.get(letter, 0.7 if letter.isupper() else 0.5) for letter in text)


def short_lines(text: str) -> list[str]:
    """Words that stand among numbers, broken so that they widen their column less."""
    if len(text) <= _LINE:
        return [text]
    return textwrap.wrap(text, _LINE, break_long_words=False, break_on_hyphens=False)


def column_ems(table: Table, broken: bool = False) -> list[float]:
    """With `broken`, of the columns once their words are in short lines."""
    widths = []
    for at, column in enumerate(zip(map(Cell, table.header), *aligned(table), strict=True)):
        texts = set(map("".join, column))
        if broken and not table.is_text(at):
            texts = {line for text in texts for line in short_lines(text)}
        widths.append(max(map(ems, texts), default=0))
    return widths


def _column(texts: tuple[str, ...]) -> Iterator[Cell]:
    numbers = [text if is_number(text) else "" for text in texts]
    if any("." in number for number in numbers):  # A count among decimals is just centred.
        numbers = ["" if isinstance(getattr(n, "value", None), int) else n for n in numbers]
    found = shapes(numbers)
    sides = {s: (Counter(s[: point(s)]), Counter(s[point(s) :])) for s in set(found) if s}
    widest = [reduce(or_, side) for side in zip(*sides.values(), strict=True)]
    lacking = {
        shape: [
            "".join(sorted((most - own).elements())) for most, own in zip(widest, both, strict=True)
        ]
        for shape, both in sides.items()
    }
    return (Cell(text, *lacking.get(shape, ())) for text, shape in zip(texts, found, strict=True))
