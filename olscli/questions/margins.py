"""`margins`: the mean, over the rows, of each variable's slope or change from its reference."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.formula.names import cut
from olscli.formula.terms import LOG_UNITS
from olscli.phrases import listed, quoted
from olscli.questions.account import accounts, estimate_records
from olscli.questions.averages import Averages, Setting
from olscli.questions.identified import combinations
from olscli.questions.naming import Naming
from olscli.questions.points import extrapolation, point_of, shown
from olscli.questions.setting import Points, Values
from olscli.questions.variables import Variable
from olscli.results import Note, distinct_notes
from olscli.results.fit import Failure
from olscli.results.margins import Margin, Margins
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints
from olscli.stats.inference import Estimates

Point = Mapping[Variable, str | float]


class Contrast(NamedTuple):
    """A variable's slope, or its change to one level, at a point."""

    variable: Variable
    level: int | None
    point: Point

    @property
    def name(self) -> str:
        variable = self.variable
        if variable.categorical and variable.levels and self.level is not None:
            return f"{variable.name}[{variable.levels[self.level]}]"
        return variable.name


def effects(
    averages: Averages, asked: Sequence[tuple[Variable, Point]]
) -> tuple[list[Contrast], Estimates]:
    """Of each variable at its point. The reference level is among them, as zero."""
    fit, contrasts, weights = averages.fit, list[Contrast](), list[Floats]()
    absorbed = {variable: averages.absorbed(variable) for variable in dict(asked)}
    means = averages.rows([*map(_setting, asked)], weighted=False)
    for (variable, point), rows in zip(asked, means, strict=True):
        levels: Sequence[int | None] = [None]
        if variable.levels:
            levels = range(len(variable.levels))
            start = rows[np.arange(len(rows)), _references(fit, variable)]
            with np.errstate(invalid="ignore"):
                rows = rows - start[:, None]
        contrasts += [Contrast(variable, level, point) for level in levels]
        weights.append(np.where(absorbed[variable][:, None, None], np.nan, rows))
    return contrasts, combinations(fit, np.concatenate(weights, axis=1))


def _setting(asked: tuple[Variable, Point]) -> Setting:
    variable, point = asked
    size = len(variable.levels) if variable.levels else 1
    values: dict[Variable, Values] = {other: [value] * size for other, value in point.items()}
    if variable.levels:
        values[variable] = variable.levels if variable.categorical else (0.0, 1.0)
    return Setting(values, variable, slope=not variable.levels)


def _references(fit: Fit, variable: Variable) -> Ints:
    """In each group, the level that a change starts from."""
    if variable.categorical and variable.slot is not None:
        return fit.references[variable.slot]
    return np.zeros(len(fit.n), int)


def margins(
    fit: Fit, sample: Sample, terms: Sequence[str], at: Sequence[str]
) -> list[Margins | Failure]:
    """One for each group."""
    averages = Averages(fit, sample, link_powers=False)
    points = [_point(averages, text) for text in at] or [{}]
    chosen = _chosen(averages, terms)
    contrasts, found = effects(averages, [(v, point) for v in chosen for point in points])
    records, y = estimate_records(found), fit.model.y.node
    places = {variable: place for place, variable in enumerate(chosen)}
    order = sorted(
        (
            at
            for at, c in enumerate(contrasts)
            if not chosen[c.variable] or c.level in chosen[c.variable]
        ),
        key=lambda at: (places[contrasts[at].variable], contrasts[at].level),
    )
    labels = [(c.name, {v.name: shown(str(x)) for v, x in c.point.items()}) for c in contrasts]
    notes = averages.notes + distinct_notes(n for p in points for n in _extrapolations(sample, p))
    references = {variable: _references(fit, variable).tolist() for variable in chosen}

    def own(group: int) -> list[Margin]:
        listing = []
        for at in order:
            (variable, level, _), (name, point) = contrasts[at], labels[at]
            reference = references[variable][group]
            counts = fit.counts.levels[variable.slot or 0] if variable.categorical else None
            if level == reference or (counts is not None and not counts[group, level]):
                continue
            record = asdict(records[group * len(contrasts) + at])
            start = variable.levels[reference] if variable.levels else None
            listing.append(Margin(**record, term=name, at=point, reference=start))
        return listing

    def result(group: int, account: dict[str, Any]) -> Margins:
        listing = own(group)
        return Margins(
            **account | {"notes": account["notes"] + notes + _unknown(listing)},
            margins=listing,
            logarithm=y.op if y.op in (*LOG_UNITS, "log1p", "asinh") else None,
            absorbed={name: int(n[group]) for name, n in fit.absorbed.items()} or None,
        )

    return [
        account if isinstance(account, Failure) else result(group, account)
        for group, account in accounts(fit, sample)
    ]


def _chosen(averages: Averages, texts: Sequence[str]) -> dict[Variable, list[int]]:
    """The variables asked for, each with some of its levels, or with none for all."""
    if not averages.variables:
        raise UsageError("margins needs a model with an x.")
    whole = averages.naming.find
    chosen: dict[Variable, list[int]] = {}
    for text in (part for t in texts for part in ([t] if whole(t) else cut(t, ",")[0])):
        named = None if whole(text) else re.fullmatch(r"(.+?)\[.*\]", text, re.S)
        variable = averages.variable(named[1] if named else text)
        if variable not in averages.variables:
            steps = (
                v.name for v in averages.variables if {*v.node.columns} & {*variable.node.columns}
            )
            raise UsageError(
                f"--term: {variable.name} has no effect apart from that of {listed(steps)}. "
                "Ask for that."
            )
        levels = chosen.setdefault(variable, [])
        if named:
            names = [f"{variable.name}[{level}]" for level in variable.levels or ()]
            name, fit = Naming(names).find(text), averages.fit
            if not name or (_references(fit, variable) == names.index(name)).all():
                raise UsageError(
                    f"--term: {quoted(text)} is not a level with a change from the reference. "
                    f"Write --term {variable.name}"
                )
            levels.append(names.index(name))
    return chosen or {variable: [] for variable in averages.variables}


def _point(averages: Averages, text: str) -> Point:
    typed = point_of(text, lambda name: averages.variable(name).name)
    point = {averages.variable(name): value for name, value in typed.items()}
    values = Points(averages.sample, {variable: [value] for variable, value in point.items()})
    for factor, form in averages.forms.items():
        if (
            not factor.categorical
            and values.decides(form)
            and not np.isfinite(values.numbers(form))
        ):
            raise DataError(f"--at {text}: {factor.name} is infinite or undefined there.")
    return point


def _extrapolations(sample: Sample, point: Point) -> Iterator[Note]:
    for variable, value in point.items():
        if variable.slot is not None and not variable.categorical:
            low, high = sample.tally.low[variable.slot], sample.tally.high[variable.slot]
            if not low <= Points(sample, {variable: [value]}).numbers(variable.node)[0] <= high:
                yield extrapolation(variable.name, low, high)


def _unknown(listing: list[Margin]) -> list[Note]:
    names = dict.fromkeys(m.term for m in listing if m.estimate != m.estimate)
    message = (
        f"The data give no effect for {listed(names)}: it needs a term that was dropped, a cell "
        "without rows or a fixed effect, or its slope is undefined at some values."
    )
    return [Note("unidentified", message)] if names else []
