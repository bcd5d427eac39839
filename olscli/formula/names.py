"""The printed names of terms, taken apart: region[west]:log(x)."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from olscli.errors import UsageError
from olscli.formula.syntax import Node, parse

INTERCEPTS = ("intercept", "constant", "_cons")  # what else the intercept may be called


class Factor(NamedTuple):
    base: str
    level: str | None = None  # of a dummy


def cut(text: str, separator: str) -> tuple[list[str], list[str]]:
    """The parts between a pattern's matches outside brackets and backticks, and those matches."""
    depth, edges = 0, []
    for match in re.finditer(rf"`[^`]*`|\[[^\]]*\]|[()]|({separator})", text):
        depth += (match[0] == "(") - (match[0] == ")")
        if match[1] and depth <= 0:
            edges.append(match.span())
    spans = pairwise([(0, 0), *edges, (len(text), 0)])
    return [text[a:b].strip() for (_, a), (b, _) in spans], [text[a:b] for a, b in edges]


def factors_of(name: str) -> list[Factor]:
    """region[west]:educ has two."""
    parts = (re.fullmatch(r"(.+?)\[(.*)\]|(.*)", part, re.DOTALL) for part in cut(name, ":")[0])
    return [Factor(p[1], p[2]) if p[1] else Factor(p[3]) for p in parts if p]


@lru_cache(maxsize=1 << 14)
def parsed(name: str) -> Node | None:
    """A column's name need not be an expression."""
    try:
        return parse(name)
    except UsageError:
        return None


@lru_cache(maxsize=1 << 14)
def meaning(base: str, exact: bool = False) -> object:
    """Equal for the spellings of one factor. Capitals count only if `exact`."""
    fold = str.strip if exact else lambda name: name.strip().casefold()
    if not (node := parsed(base)):
        return ("column", fold(base).replace(" ", ""))
    return (node.args[0] if node.op == "C" else node).renamed(fold).key
