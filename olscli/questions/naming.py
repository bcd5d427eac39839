"""From the text that a user types to the names that a result prints.

A name has one identity, whatever its case, its spaces, I() or C(), or the order of its factors.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from olscli.errors import UsageError
from olscli.formula.names import INTERCEPTS, cut, factors_of, meaning, parsed
from olscli.formula.syntax import COMPARISONS, Node, is_truth, parse
from olscli.formula.variables import CELLS
from olscli.phrases import listed, quoted
from olscli.reading.names import folded
from olscli.results import INTERCEPT

# Operators that do not bind a name together: a/b may be a term, or a ratio of two coefficients.
_LOOSE = ("+", "-", "*", "/", "%", "neg", "and", "or", "not", "in", *COMPARISONS)
_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_WITH_LEVEL = r"(?!in\b)[\w.]+(?:\([^\[\]()]*\))?\[[^\]]*\]"
_NUMBER = re.compile(r"[-+]?[\d.]+")


def _identity(name: str, levels: bool = True) -> object:
    return frozenset(
        (meaning(base), folded(level.strip("\"' ")) if levels and level is not None else None)
        for base, level in factors_of(name)
    )


class Naming:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)

    @cached_property
    def _index(self) -> dict[object, list[str]]:
        index: dict[object, list[str]] = {}
        for name in self.names:
            index.setdefault(own := _identity(name), []).append(name)
            if (whole := _identity(name, levels=False)) != own:
                index.setdefault(("all", whole), []).append(name)
        return index

    def find(self, text: str) -> str | None:
        if (text := text.strip()) in self.names or (text := text.replace("`", "")) in self.names:
            return text
        found = self._index.get(_identity(text), [])
        if not found and text.lower() in INTERCEPTS and INTERCEPT in self.names:
            return INTERCEPT
        if found[1:]:
            raise UsageError(f"{quoted(text)} could be any of {listed(found)}. Copy one of them.")
        return found[0] if found else None

    def dummies(self, text: str) -> list[str]:
        """The names that a category, or an interaction with one, stands for."""
        return self._index.get(("all", _identity(text.replace("`", ""))), [])

    def protected(self, text: str) -> str:
        """With backticks around the names that the parser would take apart."""
        names = {part for name in self.names for part in (name, *cut(name, ":")[0]) if part}
        names |= {name.partition("[")[0] for name in names} - {""}
        squeezed, spellings = folded(text).replace(" ", ""), []
        for name in sorted(names, key=len, reverse=True):
            if folded(name).replace(" ", "") not in squeezed:
                continue
            node = parsed(name)
            awkward = not node or node.text != name or node.op in _LOOSE or is_truth(node)
            if awkward and not _NUMBER.fullmatch(name):
                spellings.append(r"\s*".join(map(re.escape, name.replace(" ", ""))))
        choices = "|".join([*spellings, _WITH_LEVEL])
        pattern = rf"{_QUOTED}|(?<![\w.])({choices})(?![\w(\[]|\.\d)"
        return re.sub(pattern, lambda m: f"`{m[1]}`" if m[1] else m[0], text, flags=re.I)


def resolved(
    node: Node,
    find: Callable[[str], str | None],
    unknown: Callable[[str], UsageError],
    typed: str,
) -> Node:
    """The expression with a column for each name in it, whose value is what `find` gave.

    A number can be a name only if no backticks were `typed`: `2` = 3 compares with three.
    """
    if node.op == "text" or is_truth(node) or (node.op == "number" and "`" in typed):
        return node
    if node.op == ":" and node.text[0] in "-−":  # The parser reads -a:b as (-a):b.
        return Node("neg", (resolved(parse(node.text[1:]), find, unknown, typed),), text=node.text)
    name = None if node.op in _LOOSE else find(node.name)
    if name is None:
        try:
            if node.op in (*CELLS, ":", "I", "C"):
                raise unknown(node.name)
            return node._replace(args=tuple(resolved(a, find, unknown, typed) for a in node.args))
        except UsageError:
            if (name := find(node.name)) is None:
                raise
    return Node("column", value=name, text=f"`{node.name}`")
