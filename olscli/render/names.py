"""Which coefficients a table shows, in what order and under what names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from olscli.errors import UsageError
from olscli.formula.names import INTERCEPTS, Factor, cut, factors_of, meaning
from olscli.phrases import listed, quoted
from olscli.render.measures import MEASURES
from olscli.render.shape import Shape
from olscli.results import INTERCEPT

ValueLabels = Mapping[str, Mapping[str, str]]  # column: code: text


class Row(NamedTuple):
    """One term, however each model spells it."""

    label: str
    names: dict[int, str]  # its key among each model's coefficients


class Names:
    """The terms of some models, each given as its coefficients' names and its value labels."""

    def __init__(
        self, models: Sequence[tuple[Sequence[str], ValueLabels]], shape: Shape, exact: bool = False
    ) -> None:
        self._labels = dict(map(_pair, shape.labels))
        self._used: set[str] = set()
        self._factors: dict[object, tuple[Factor, ...]] = {}
        self._terms: dict[object, dict[int, str]] = {}
        self._exact = exact  # whether capitals tell columns apart
        for at, (names, values) in enumerate(models):
            for name in names:
                factors = tuple(
                    Factor(base, level and values.get(base, {}).get(level, level))
                    for base, level in factors_of(name)
                )
                key = self._key(factors)
                key = name if at in self._terms.get(key, {}) else key  # Never lose a coefficient.
                self._factors.setdefault(key, factors)
                self._terms.setdefault(key, {})[at] = name
        kept = self._matching(shape.keep, "--keep") if shape.keep else self._terms
        dropped = self._matching(shape.drop, "--drop")
        self._shown = {key: self._terms[key] for key in kept if key not in dropped}
        if not self._shown:
            raise UsageError("--drop leaves no term to show.")

    def rows(self) -> list[Row]:
        """Terms that are given one label share a row, if no model has both."""
        rows: dict[object, Row] = {}
        for key, names in self._shown.items():
            label = self._term_label(key)
            clash = label in rows and rows[label].names.keys() & names.keys()
            rows.setdefault(key if clash else label, Row(label, {})).names.update(names)
        for key in self._terms.keys() - self._shown.keys() if self._labels else ():
            self._term_label(key)  # A label for a hidden term is no mistake.
        return list(rows.values())

    def dummies(self, hidden: bool = False) -> dict[str, set[int]]:
        """The categories, alone or crossed, and the models that have their dummies."""
        found: dict[str, set[int]] = {}
        for key, factors in self._factors.items():
            if all(f.level is not None for f in factors) and not (hidden and key in self._shown):
                found.setdefault(":".join(f.base for f in factors), set()).update(self._terms[key])
        return found

    def shows(self, category: str) -> bool:
        bases = {f.base for key in self._shown for f in self._factors[key] if f.level is not None}
        return self.identity(category) in map(self.identity, bases)

    def identity(self, name: str) -> object:
        """Equal for two spellings of one term, or of one set of effects."""
        return self._key(factors_of(re.sub(r"\^(?=[^\W\d])", ":", name)))

    def label(self, name: str, default: str | None = None) -> str:
        """For an outcome, a column or a measure. A column's label also stands in its functions."""
        if not self._labels:
            return default or name
        for term, text in self._labels.items():
            if self.identity(term) == self.identity(name):
                self._used.add(term)
                return text
        if default or not re.search(r"[(^]", name):
            return default or name
        return re.sub(r"[^\W\d][\w.]*(?![\w.(])", lambda word: self.label(word[0]), name)

    def measure(self, name: str, subject: str) -> str:
        label = MEASURES[name].label
        return label.format(self.label(subject)) if subject else self.own(name, label)

    def own(self, name: str, default: str) -> str:
        """For a row of the table's own, such as n, unless the label is a term's."""
        bases = {f.base for factors in self._factors.values() for f in factors if self._labels}
        return default if name in bases else self.label(name, default)

    def check_labels(self) -> None:
        if unused := [term for term in self._labels if term not in self._used]:
            raise UsageError(f"--label: the table has no {listed(unused)}. {self._advice()}")

    def _term_label(self, key: object) -> str:
        factors = self._factors[key]
        first = next(iter(self._terms[key].values()))
        plain = first if list(factors) == factors_of(first) else _spelt(factors)
        if not self._labels:
            return plain
        for name in (*self._terms[key].values(), plain):
            if (label := self.label(name, "\0")) != "\0":
                return label
        parts = [self._factor_label(factor) for factor in factors]
        return plain if ":".join(parts) == _spelt(factors) else " × ".join(parts)

    def _factor_label(self, factor: Factor) -> str:
        if factor.level is None:
            return self.label(factor.base)
        base, own = self.label(factor.base), _spelt([factor])
        return self.label(own, own if base == factor.base else f"{base}: {factor.level}")

    def _key(self, factors: Iterable[Factor]) -> object:
        return frozenset((meaning(base, self._exact), level) for base, level in factors)

    def _matching(self, lists: Sequence[str], option: str) -> dict[object, None]:
        found: dict[object, None] = {}
        for text in lists:
            for pattern in [text] if self._matches(text) else cut(text, ",")[0]:
                if not (keys := self._matches(pattern)):
                    raise UsageError(f"{option}: no term is {quoted(pattern)}. {self._advice()}")
                found |= dict.fromkeys(keys)
        return found

    def _matches(self, pattern: str) -> list[object]:
        """The term of that name, or else a category's dummies, or else those that fit the stars."""
        pattern = pattern.strip().replace("`", "")
        wanted, found = self._key(factors_of(pattern)), self._factors.items()
        spellings = {key: (*self._terms[key].values(), _spelt(f)) for key, f in found}
        wild = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.IGNORECASE)
        return (
            [key for key, names in spellings.items() if key == wanted or pattern in names]
            or [key for key, fs in found if self._key(Factor(f.base) for f in fs) == wanted]
            or [key for key, names in spellings.items() if any(map(wild.fullmatch, names))]
            or (self._matches(INTERCEPT) if pattern.lower() in INTERCEPTS else [])
        )

    def _advice(self) -> str:
        return f"The terms are {listed(map(_spelt, self._factors.values()), 12)}."


def names_of(fits: Sequence[Any], shape: Shape) -> Names:
    models = [(list(fit.coefficients), fit.value_labels or {}) for fit in fits]
    return Names(models, shape, any(fit.case_matters for fit in fits))


def _spelt(factors: Iterable[Factor]) -> str:
    return ":".join(base if level is None else f"{base}[{level}]" for base, level in factors)


def _pair(label: str) -> tuple[str, str]:
    term, *rest = cut(label, "=")[0]
    if not (term and rest):
        raise UsageError(f"--label takes TERM=TEXT, as in educ=Schooling, not {quoted(label)}.")
    return term.replace("`", ""), label.partition(term)[2].partition("=")[2].strip()
