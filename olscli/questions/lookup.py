"""Single values of any result, and conditions on them, by name. It reads the result's JSON.

A term's name is its estimate, educ.p is one of its fields, and anything else is a key, with points
between the steps: n, clusters.firm, tests.0.p. A term wins over a key, and .n always means the key.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import polars as pl

from olscli.errors import UsageError
from olscli.formula.syntax import Node, parse
from olscli.phrases import listed, quoted
from olscli.questions.evaluation import evaluate
from olscli.questions.naming import Naming, resolved
from olscli.sampling.expressions import Compiler

Json = dict[str, Any]
Path = tuple[str, ...]
Value = float | str | None

_TERMS = ("coefficients", "margins", "estimates")  # the keys whose entries are named on their own
_LABELS = ("term", "expression", "hypothesis", "name")  # what names an entry of a list
_SEVERAL = object()  # in place of a value, when a list has several entries of one name


class Lookup:
    """Over the results of all groups or outcomes. Where one lacks a name, the value is None."""

    def __init__(self, result: Json | list[Json], option: str) -> None:
        self.results, self.option = result if isinstance(result, list) else [result], option
        self._terms: dict[str, Path] = {}
        for key in _TERMS:
            for name in _names([each.get(key) for each in self.results]):
                self._terms.setdefault(name, (key, name))
        self._naming = Naming(self._terms)
        self.path = lru_cache(None)(self._path)

    def values(self, text: str) -> list[Value]:
        if (path := self.path(text.strip())) is None:
            raise self._unknown(text)
        found = [_follow(each, path) for each in self.results]
        return [self._single(text, value) for value in found]

    def failures(self, text: str) -> dict[int, dict[str, Value]]:
        """The results for which a condition is false or touches an undefined value, with those."""
        # The parser takes no point after a bracket, so a field is joined on by its tightest sign.
        joined = re.sub(r"(`[^`]*`|\))(\.(?=[a-z]))?", _joined, self._naming.protected(text))
        node = resolved(parse(joined), self._find, self._unknown, text)
        columns = {part.value: self.values(part.value) for part in node.walk() if _is_name(part)}
        if not columns:
            raise UsageError(f"{self.option} {quoted(text)} names nothing in the result.")
        if _is_name(node) and not any(isinstance(v, bool) for v in columns[node.value]):
            raise UsageError(f"{quoted(text)} is not a condition. Write one like '{text} > 0'.")

        def given(part: Node) -> pl.Series | None:
            if not _is_name(part):
                return None
            words = any(isinstance(value, str) for value in columns[part.value])
            return pl.Series(
                columns[part.value], dtype=pl.String if words else pl.Float64, strict=False
            )

        holds = evaluate(node, given, compile_=Compiler.condition).fill_null(False)
        for part in node.walk():  # log(-1) > 0 is not rescued by `or`.
            if _is_name(part):
                holds &= pl.Series([value is not None for value in columns[part.value]])
            elif part.op in ("/", "%", "^", "sqrt", "log", "log2", "log10", "log1p"):
                holds &= evaluate(part, given).is_finite().fill_null(False)
        return {at: {n: v[at] for n, v in columns.items()} for at in (~holds).arg_true()}

    def _find(self, text: str) -> str | None:
        return text if self.path(text := text.replace("^.", ".")) else None

    def _path(self, text: str) -> Path | None:
        for name, rest in [] if text.startswith(".") else _splits(text):
            term = self._naming.find(name)
            if term and (path := self._below(self._terms[term], rest)):
                return path
        return self._below((), text.removeprefix(".")) or self._below(("group",), text)

    def _below(self, path: Path, text: str | None) -> Path | None:
        """The path on to some keys. A key may itself hold points, as a column's name may."""
        if text is None:
            return path
        here = [_follow(each, path) for each in self.results]
        if _SEVERAL in here:
            return path
        naming = Naming(_names(here))
        places = range(max((len(each) for each in here if isinstance(each, list)), default=0))
        for name, rest in _splits(text):
            key = name if name.isdigit() and int(name) in places else naming.find(name)
            if key is not None and (found := self._below((*path, key), rest)):
                return found
        return None

    def _single(self, text: str, value: Any) -> Value:
        if value is _SEVERAL:
            raise UsageError(
                f"{self.option}: the result has several entries for {quoted(text)}. Choose one by "
                "its place, as in margins.0"
            )
        if isinstance(value, dict) and "estimate" in value:
            value = value["estimate"]
        if isinstance(value, dict | list):
            keys = value if isinstance(value, dict) else range(len(value))
            raise UsageError(
                f"{self.option}: {text} is not a single value."
                + f" Name one of {listed(f'{text}.{key}' for key in keys)}." * bool(value)
            )
        return value

    def _unknown(self, text: str) -> UsageError:
        from difflib import get_close_matches

        text, parent = text.replace("^.", "."), text.replace("^.", ".").rpartition(".")[0]
        path = self.path(parent) if parent else None
        keys = _names([_follow(each, path or ()) for each in self.results])
        known = [f"{parent}.{key}" for key in keys] if path else [*self._terms, *keys]
        close = [] if path else get_close_matches(text, known)
        return UsageError(
            f"{self.option}: the result has no {quoted(text)}. "
            + (f"Did you mean {listed(close)}?" if close else f"It has {listed(known, 12)}.")
        )


def _joined(match: re.Match[str]) -> str:
    return match[1] + "^." * bool(match[2])


def _is_name(node: Node) -> bool:
    return node.op == "column" and node.text.startswith("`")


def _splits(text: str) -> list[tuple[str, str | None]]:
    """A first name and the rest, in every way, the longest name first."""
    points = [match.start() for match in re.finditer(r"\.", text)]
    return [(text, None), *((text[:at], text[at + 1 :]) for at in reversed(points) if at)]


def _label(entry: Any) -> str | None:
    labels = (entry.get(key) for key in _LABELS) if isinstance(entry, dict) else ()
    return next((label for label in labels if isinstance(label, str)), None)


def _names(values: Sequence[Any]) -> list[str]:
    """The keys of some objects, or the labels of the entries of some lists."""
    found: dict[str | None, Any] = {}
    for value in values:
        if isinstance(value, dict | list):
            found |= value if isinstance(value, dict) else dict.fromkeys(map(_label, value))
    return [name for name in found if name is not None]


def _follow(value: Any, path: Path) -> Any:
    for key in path:
        if isinstance(value, list):
            entries = [entry for entry in value if _label(entry) == key]
            entries = entries or (value[int(key) : int(key) + 1] if key.isdigit() else [])
            if entries[1:]:
                return _SEVERAL
            value = entries[0] if entries else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value
