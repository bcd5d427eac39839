"""How some fits were made. What they share is a note; where they differ, a row says how."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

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

    if files := _files(fits):
        shared("Data", [name and names.label(name, name) for name in files])
    # Release 0.1.0 did not save the condition.
    conditions = [f.where or "filtered" * bool(f.rows_dropped.get("filtered")) for f in fits]
    notes.append(sentence("Sample", conditions, "all"))
    if not files and all((f.n, _lost(f)) == (fits[0].n, _lost(fits[0])) for f in fits):
        notes.insert(0, "" if shape.paper else _rows_line(fits))
    elif shape.stats is None:
        if any(_lost(fit).keys() - {"filtered"} for fit in fits):
            shared("Rows left out", [count(sum(_lost(fit).values())) for fit in fits])
        if not (files or any(fit.group for fit in fits)):
            shared("Rows in the data", [count(fit.n + sum(_lost(fit).values())) for fit in fits])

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


def _files(fits: Sequence[Summary]) -> list[str]:
    """Each fit's data, without the folders that all share. Empty unless two are known to differ."""
    paths = [PurePath(fit.data or "") for fit in fits]
    known = {path for path in paths if path.name}
    if len(known) < 2:
        return []
    folders = zip(*(path.parent.parts for path in known), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return ["/".join(path.parts[shared:]) for path in paths]


def _lost(fit: Summary) -> dict[str, int]:
    return {reason: rows for reason, rows in fit.rows_dropped.items() if rows}


def _rows_line(fits: Sequence[Summary]) -> str:
    first = fits[0]
    alike = all(fit.missing_values == first.missing_values for fit in fits)
    return rows_line(first.n, first.rows_dropped, (first.missing_values or {}) if alike else {})
