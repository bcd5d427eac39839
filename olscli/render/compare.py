"""Models side by side, as a journal sets them."""

import math
from collections.abc import Iterator, Sequence

from olscli.errors import UsageError
from olscli.phrases import counted, percent
from olscli.render.account import value_label
from olscli.render.differences import differences
from olscli.render.document import Document, Records, Table
from olscli.render.fit import is_uncentered
from olscli.render.measures import MEASURES, OF_INSTRUMENTS, measured
from olscli.render.names import Names, names_of
from olscli.render.numbers import Interval, bounds, fixed, probability, share, significant
from olscli.render.shape import STARS_NOTE, Shape
from olscli.render.tidy import fit_records
from olscli.results import INTERCEPT, Estimate
from olscli.results.columns import column, keyed, keys
from olscli.results.compare import Comparison, Form
from olscli.results.fit import Failure, Summary

_USUAL = ("n", "mean_y", "r_squared", "adj_r_squared", "r_squared_within", *OF_INSTRUMENTS, "tests")
_MOST_MODELS = 500


def compare_document(comparison: Comparison, shape: Shape) -> Document:
    return side_by_side(comparison.models, shape, comparison.forms or ())


def compare_records(comparison: Comparison, shape: Shape) -> Records:
    models = comparison.models
    leading = {"model": list(range(1, len(models) + 1)), "y": column(models, "y")}
    if comparison.forms:
        leading |= {name: column(comparison.forms, name) for name in Form.__struct_fields__}
    return fit_records(models, shape, leading)


def side_by_side(
    results: Sequence[Summary | Failure], shape: Shape, forms: Sequence[Form | None] = ()
) -> Document:
    if len(results) > _MOST_MODELS:
        raise UsageError(
            f"{len(results):,} columns are more than the {_MOST_MODELS} that a table can have. "
            "fit --by, without --below or --title, gives a row to each group."
        )
    fits = [fit for fit in results if isinstance(fit, Summary)]
    forms = [form for form, fit in zip(forms, results, strict=False) if isinstance(fit, Summary)]
    names = names_of(fits, shape)
    outcome = "Outcome" if shape.paper else "y"
    if "y" not in column(fits, "y"):
        outcome = names.own("y", outcome)
    heads = [[outcome, *(names.label(fit.y) for fit in fits)]]
    for key in keys(fits, "group"):
        levels = zip(column(fits, "value_labels"), column(fits, "group", key), strict=True)
        texts = (
            "all" if level is None else value_label(found, key, level) for found, level in levels
        )
        heads.append([names.label(key), *texts])
    body = list(_coefficients(fits, names, shape))
    settings, notes = differences(fits, names, shape, _in_brackets(fits, shape))
    foot = [*_effects(fits, names), *settings]
    for name, subject, values in measured(fits, shape.stats, _USUAL):
        cells = ("" if v is None else MEASURES[name].spell(v, shape.digits) for v in values)
        foot.append([names.measure(name, subject), *cells])
    if any(forms):
        rows, note = _forms(fits, forms, names, shape)
        foot, notes = foot + rows, [*notes, note]
    notes += _cautions(fits, names, shape, any(forms))
    notes += [
        f"{', '.join(map(str, failure.group.values()))} could not be fitted: {failure.error}"
        for failure in results
        if isinstance(failure, Failure)
    ]
    names.check_labels()
    rules = [len(heads), len(heads) + len(body)]
    return [
        Table(["", *_titles(len(fits), forms, shape)], heads + body + foot, 1, rules, notes=notes)
    ]


def _titles(columns: int, forms: Sequence[Form | None], shape: Shape) -> Sequence[str]:
    if shape.titles and len(shape.titles) != columns:
        raise UsageError(
            f"Give --title once for each column: you gave {counted(len(shape.titles), 'title')} "
            f"for {counted(columns, 'column')}."
        )
    named = column(forms, "form") or [None] * columns
    return shape.titles or [name or f"({number})" for number, name in enumerate(named, 1)]


def _coefficients(fits: Sequence[Summary], names: Names, shape: Shape) -> Iterator[list[str]]:
    rows = names.rows()
    if not shape.keep:
        rows.sort(key=lambda row: INTERCEPT in row.names.values())
    for label, terms in rows:
        found = [fit.coefficients.get(terms.get(at, "")) for at, fit in enumerate(fits)]
        yield from _term(label, found, shape)
    derived = keyed(fits, "estimates", "expression")
    for text in keys(derived):
        yield from _term(text, column(derived, text), shape)


def _term(label: str, estimates: Sequence[Estimate | None], shape: Shape) -> Iterator[list[str]]:
    found = [_lines(estimate, shape) if estimate else {} for estimate in estimates]
    for line in keys(found):
        yield [label * (line == "estimate"), *(cells.get(line, "") for cells in found)]


def _lines(e: Estimate, shape: Shape) -> dict[str, str]:
    """An estimate, and what stands under it. A bootstrap's p and interval come first."""
    test, digits, below = e.bootstrap or e, shape.digits, shape.below or "se"
    lines: dict[str, str] = {"estimate": shape.starred(significant(e.estimate, digits), test.p)}
    if math.isnan(e.std_error):
        return lines
    if below == "ci" and not math.isnan(test.p):
        lines[below] = Interval(*bounds(test.ci_low, test.ci_high, digits))
    elif below in ("se", "t", "p"):
        found = {"se": significant(e.std_error, digits), "t": fixed(e.t), "p": probability(test.p)}
        lines[below] = found[below].between("(", ")")
    if e.bootstrap and below in ("se", "t"):
        lines["bootstrap"] = probability(test.p).between("[", "]")
    if e.beta is not None and not math.isnan(e.beta):
        lines["beta"] = significant(e.beta, digits).between("{", "}")
    return lines


def _in_brackets(fits: Sequence[Summary], shape: Shape) -> str:
    """What stands under the estimates, unless it is their standard errors."""
    levels = {percent(fit.level, 6) for fit in fits}
    level = f"{levels.pop()} confidence" if len(levels) == 1 else "Confidence"
    kinds = {"t": "t statistics in parentheses.", "p": "p-values in parentheses."}
    return (kinds | {"ci": f"{level} intervals in brackets."}).get(shape.below or "", "")


def _effects(fits: Sequence[Summary], names: Names) -> Iterator[list[str]]:
    """Absorbed effects and hidden dummies. A model has the effects in either form."""
    absorbed = {
        name: {at for at, fit in enumerate(fits) if name in (fit.absorbed or {})}
        for name in keys(fits, "absorbed")
    }
    listed: dict[object, str] = {}
    for name in (*absorbed, *names.dummies(hidden=True)):
        listed.setdefault(names.identity(name), name)
    sets = [*absorbed.items(), *names.dummies().items()]
    for key, name in listed.items():
        having = {at for other, models in sets if names.identity(other) == key for at in models}
        yield [
            f"{names.label(name)} effects",
            *("yes" if at in having else "no" for at in range(len(fits))),
        ]


def _forms(
    fits: Sequence[Summary], forms: Sequence[Form | None], names: Names, shape: Shape
) -> tuple[list[list[str]], str]:
    y = names.label(next(fit.y for fit, form in zip(fits, forms, strict=True) if form))
    best = min(filter(None, forms), key=lambda form: form.rmse_y)
    rows = [
        [f"R² for {y}", *(share(f.r_squared_y, shape.digits) if f else "" for f in forms)],
        [f"RMSE for {y}", *(significant(f.rmse_y, shape.digits) if f else "" for f in forms)],
    ]
    return rows, (
        f"R² cannot be compared between {y} and its log. The last two rows can: they use smeared "
        f"predictions of {y} itself, and {best.form} fits best."
    )


def _cautions(fits: Sequence[Summary], names: Names, shape: Shape, forms: bool) -> Iterator[str]:
    estimates = [e for fit in fits for e in fit.coefficients.values()]
    if any(e.bootstrap for e in estimates):
        if shape.below in (None, "se", "t"):
            yield "Bootstrap p-values in brackets."
        if shape.stars or shape.below in ("p", "ci"):
            yield "Where there is a bootstrap, the stars, p-values and intervals are its own."
    if any(e.beta is not None for e in estimates):
        yield "Standardized coefficients in braces."
    if shape.stars:
        yield STARS_NOTE
    if any("r_squared" in name for name in (_USUAL if shape.stats is None else shape.stats)):
        if any(map(is_uncentered, fits)):
            yield "Without an intercept, R² is uncentered."
        if len({names.identity(fit.y) for fit in fits}) > 1 and not (forms or shape.paper):
            yield "R² cannot be compared across different outcomes."
