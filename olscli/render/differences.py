"""How some fits were made. What they share is a note; where they differ, a row says how."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from olscli.phrases import percent
from olscli.render.account import (
    error_kind,
    methods,
    names_line,
    reference_line,
    references,
    rows_line,
    weighting,
)
from olscli.render.names import Names
from olscli.render.numbers import count
from olscli.render.shape import Shape
from olscli.results.columns import column, keys
from olscli.results.fit import Summary


def differences(
    fits: Sequence[Summary], names: Names, shape: Shape, brackets: str
) -> tuple[list[list[str]], list[str]]:
    """The rows and the notes. `brackets` says what stands under the estimates."""
    rows: list[list[str]] = []

    def shared(label: str, cells: Sequence[str], blank: str = "") -> str:
        """The one value of all the fits. If there are several, they become a row instead."""
        if len(set(cells)) == 1:
            return cells[0]
        rows.append([label, *(cell or blank for cell in cells)])
        return ""

    def sentence(label: str, cells: Sequence[str], blank: str = "") -> str:
        return f"{label}: {text}." if (text := shared(label, cells, blank)) else ""

    shared("Estimator", ["2SLS" if fit.first_stage else "OLS" for fit in fits])
    instruments = [names_line(fit.instruments, names.label) for fit in fits]
    described = fits
    if len(set(instruments) - {""}) > 1:
        shared("Instruments", instruments)
        described = [replace(fit, first_stage=None) for fit in fits]  # The rows have said it.
    notes: list[str] = []

    kinds = [error_kind(fit, True, names.label) for fit in fits]
    if len(set(kinds)) > 1:
        kinds = [error_kind(fit, False, names.label) for fit in fits]
    kind = shared("Standard errors", kinds)
    if not kind or kind != error_kind(fits[0], True, names.label):
        counts = {
            f"{names.label(c)} clusters": column(fits, "clusters", c)
            for c in keys(fits, "clusters")
        }
        counts = {} if "clusters" in (shape.stats or ()) else counts
        for label, values in (counts | {"Lags": column(fits, "lags")}).items():
            if set(values) != {None}:
                rows.append([label, *("" if value is None else count(value) for value in values)])
    errors = f"Standard errors: {kind}." * bool(kind)
    if shape.below in (None, "se"):
        errors = (
            f"Standard errors, in parentheses: {kind}."
            if kind
            else "Standard errors in parentheses."
        )
    weights = [weighting(fit, names.label) for fit in fits]
    weighted = [sentence(label, column(weights, label), "none") for label in weights[0]]
    notes.append(" ".join(filter(None, [brackets, errors, *weighted])))
    notes += dict.fromkeys(line for fit in described for line in methods(fit, names.label))
    if shape.below == "ci":
        shared("Confidence level", [percent(fit.level, 6) for fit in fits])
    if steps := dict.fromkeys(filter(None, column(fits, "step"))):
        notes.append(
            sentence("Time step", [fit.step or "" for fit in fits] if len(steps) > 1 else [*steps])
        )

    sets = _data_sets(fits)
    if several := max(sets) > 1:
        shared("Data", [names.label(f"set {number}") for number in sets])
    # Release 0.1.0 did not save the condition.
    conditions = [f.where or "filtered" * bool(f.rows_dropped.get("filtered")) for f in fits]
    notes.append(sentence("Sample", conditions, "all"))
    if not several and all((f.n, _lost(f)) == (fits[0].n, _lost(fits[0])) for f in fits):
        notes.insert(0, "" if shape.paper else _rows_line(fits))
    elif shape.stats is None and any(_lost(fit).keys() - {"filtered"} for fit in fits):
        shared("Rows left out", [count(sum(_lost(fit).values())) for fit in fits])

    found: dict[object, tuple[str, dict[int, str]]] = {}
    for at, fit in enumerate(fits):
        for name, level in references(fit).items():
            found.setdefault(names.identity(name), (name, {}))[1][at] = level
    common = {}
    for name, levels in found.values():
        if names.shows(name) and len(set(levels.values())) == 1:
            common[name] = next(iter(levels.values()))
        elif names.shows(name):
            shared(
                f"{names.label(name)} reference", [levels.get(at, "") for at in range(len(fits))]
            )
    notes.append(reference_line(common, names.label) if common else "")
    return rows, list(filter(None, notes))


def _data_sets(fits: Sequence[Summary]) -> list[int]:
    """Numbered from 1. A fit holds no file's name, so that the same data always give the same
    result; two fits share a number unless their counts or their outcomes show other data."""
    numbers: list[int] = []
    for fit in fits:
        taken = {n for n, other in zip(numbers, fits, strict=False) if _of_other_data(fit, other)}
        numbers.append(min(set(range(1, len(taken) + 2)) - taken))
    return numbers


def _of_other_data(a: Summary, b: Summary) -> bool:
    def selection(f: Summary) -> object:
        lost = _lost(f)
        effects = f.absorbed if "singleton" in lost else None
        lags = list(f.coefficients) if "lag" in lost else None
        return f.y, f.where, f.weights, lost, f.missing_values, effects, lags

    if a.group or b.group or a.frequency != b.frequency:
        return False
    if a.n + sum(_lost(a).values()) != b.n + sum(_lost(b).values()):
        return True
    if selection(a) != selection(b) or a.mean_y is None or b.mean_y is None:
        return False
    return abs(a.mean_y - b.mean_y) > 1e-9 * (
        abs(a.mean_y) + math.sqrt(abs(a.sst_total) / max(a.n, 1))
    )


def _lost(fit: Summary) -> dict[str, int]:
    return {reason: rows for reason, rows in fit.rows_dropped.items() if rows}


def _rows_line(fits: Sequence[Summary]) -> str:
    first = fits[0]
    alike = all(fit.missing_values == first.missing_values for fit in fits)
    return rows_line(first.n, first.rows_dropped, (first.missing_values or {}) if alike else {})
