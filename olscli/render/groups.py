"""A fit for each group, a row to a group."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from olscli.phrases import counted
from olscli.render.account import Label, conventions, rows_line, value_label
from olscli.render.document import Columns, Document, Heading, Paragraph, Table
from olscli.render.measures import MEASURES, OF_INSTRUMENTS, measured
from olscli.render.names import Names
from olscli.render.numbers import Number, count, fixed, probability, share, shares, significants
from olscli.render.shape import STARS_NOTE, Shape
from olscli.results import INTERCEPT
from olscli.results.columns import column, first_fitted, keyed, keys
from olscli.results.fit import Account, Failure, Summary

Headed = tuple[str, Sequence[str]]  # a column of a table, with its heading

_MOST_FAILURES = 10


def groups_document(results: Sequence[Summary | Failure], shape: Shape) -> Document:
    first = first_fitted(results)
    labels = _value_labels(results)
    names = Names([(keys(results, "coefficients"), labels)], shape, bool(first.case_matters))
    columns = [
        headed
        for row in names.rows()
        for headed in _term(
            partial(column, results, "coefficients", row.names[0]), row.label, row.names[0], shape
        )
    ]
    derived = keyed(results, "estimates", "expression")
    for text in keys(derived):
        columns += _term(partial(column, derived, text), text, text, shape)
    usual = ("r_squared", *OF_INSTRUMENTS, "tests")
    for name, subject, values in measured(results, shape.stats, usual):
        if name not in ("n", "clusters"):  # Every table of groups has these.
            spell = MEASURES[name].spell
            cells = _cells(
                values,
                partial(shares, digits=shape.digits)
                if spell is share
                else _each(spell, shape.digits),
            )
            columns.append((names.measure(name, subject), cells))
    shared = {}
    for name in filter(names.shows, keys(results, "references")):
        levels = column(results, "references", name)
        if len(set(levels) - {None}) > 1:
            cells = _cells(levels, _each(partial(value_label, labels, name)))
            columns.append((f"{names.label(name)} reference", cells))
        else:
            shared[name] = first.references[name]
    notes = conventions(replace(first, references=shared, value_labels=labels), False, names.label)
    if hidden := names.dummies(hidden=True):
        notes.append(f"Dummies not shown: {', '.join(map(names.label, hidden))}.")
    outcomes = dict.fromkeys(filter(None, column(results, "y")))
    title = f"{', '.join(map(names.label, outcomes))}, fitted for each "
    title += " and ".join(map(names.label, first.group))
    document = _table(results, columns, notes + [STARS_NOTE] * shape.stars, names.label)
    names.check_labels()
    return [Heading(title)] * (not shape.caption) + document


def by_group(
    results: Sequence[Account | Failure], header: list[str], cells: Mapping[int, list[str]]
) -> Document:
    """The same table for any result, from the cells of each group that was fitted."""
    rows = (cells.get(at, [""] * len(header)) for at in range(len(results)))
    columns: list[Headed] = list(zip(header, zip(*rows, strict=True), strict=True))
    return _table(results, columns, conventions(first_fitted(results), False), str)


def _term(values: Callable[..., list[Any]], label: str, name: str, shape: Shape) -> list[Headed]:
    sized = partial(significants, digits=shape.digits)
    estimates, bootstrap = _cells(values("estimate"), sized), values("bootstrap", "p")
    if shape.stars:
        ps = (
            p if better is None else better
            for p, better in zip(values("p"), bootstrap, strict=True)
        )
        estimates = [
            shape.starred(cell, p) if isinstance(cell, Number) else cell
            for cell, p in zip(estimates, ps, strict=True)
        ]
    others = {
        "Std. error": _cells(values("std_error"), sized),
        "df": _cells(values("df"), _each(fixed, 1)),
        "Bootstrap p": _cells(bootstrap, _each(probability)),
    }
    if name != INTERCEPT:
        others |= {"Per SD": _cells(values("per_sd"), sized), "Beta": _cells(values("beta"), sized)}
    return [(label, estimates), *((head, cells) for head, cells in others.items() if any(cells))]


def _each(spell: Callable[..., str], *arguments: object) -> Callable[[list[Any]], Sequence[str]]:
    return lambda values: [spell(value, *arguments) for value in values]


def _cells(values: list[Any], spell: Callable[[list[Any]], Sequence[str]]) -> Sequence[str]:
    """Blank where a group has no value."""
    if None not in values:
        return spell(values)
    spelt = iter(spell([value for value in values if value is not None]))
    return ["" if value is None else next(spelt) for value in values]


def _value_labels(results: Sequence[Any]) -> dict[str, dict[str, str]]:
    merged: dict[str, dict[str, str]] = {}
    for labels in filter(None, column(results, "value_labels")):
        for name, texts in labels.items():
            merged.setdefault(name, {}).update(texts)
    return merged


def _table(
    results: Sequence[Any], columns: list[Headed], notes: list[str], label: Label
) -> Document:
    """The groups' own columns, then what they all share, and the failures."""
    labels, counts = _value_labels(results), _each(cache(count))
    groups: list[Headed] = [
        (
            label(key),
            list(
                map(
                    partial(value_label, labels, key) if labels else str,
                    column(results, "group", key),
                )
            ),
        )
        for key in keys(results, "group")
    ]
    for name in keys(results, "clusters"):
        columns.append(
            (f"{label(name)} clusters", _cells(column(results, "clusters", name), counts))
        )
    if first_fitted(results).lags is not None:
        columns.append(("Lags", _cells(column(results, "lags"), counts)))
    errors, sizes = column(results, "error"), column(results, "n")
    failures = [
        f"{', '.join(cells[at] for _, cells in groups)}: {error}"
        for at, error in enumerate(errors)
        if error
    ]
    if failures:
        columns = [
            (head, ["n/a" if error else cell for error, cell in zip(errors, cells, strict=True)])
            for head, cells in columns
        ]
    outcomes = column(results, "y")
    if len(set(outcomes) - {None}) > 1:
        groups.append(("y", _cells(outcomes, _each(label))))
    else:
        notes = [_rows_of_all(results, sizes, errors), *notes]
    header, cells = zip(*groups, (label("n"), counts(sizes)), *columns, strict=True)
    attached = [at for at, head in enumerate(header) if head == "Std. error"]
    document: Document = [
        Table(header, Columns(cells), len(groups), notes=notes, attached=attached)
    ]
    if failures:
        unlisted = len(failures) - _MOST_FAILURES
        more = [f"And {unlisted:,} more; --json lists them all."] * (unlisted > 0)
        document.append(Heading(f"{counted(len(failures), 'group')} could not be fitted"))
        document += [
            Paragraph(line, indent=2, joined=True) for line in failures[:_MOST_FAILURES] + more
        ]
    return document


def _rows_of_all(results: Sequence[Any], sizes: list[int], errors: list[str | None]) -> str:
    # The rows of totals belong to no one group, so each group gives the same count.
    dropped = {
        reason: (max if reason == "totals_rows" else sum)(
            [0, *filter(None, column(results, "rows_dropped", reason))]
        )
        for reason in keys(results, "rows_dropped")
    }
    return rows_line(
        sum(n for n, error in zip(sizes, errors, strict=True) if not error), dropped, {}
    )
