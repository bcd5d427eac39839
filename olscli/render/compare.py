"""Models side by side, as a journal sets them."""

from collections.abc import Callable

from msgspec.structs import asdict, replace

from olscli.render.document import Document, Records, Table, stanza
from olscli.render.fit import details, fit_records, is_uncentered, reference_line
from olscli.render.numbers import share, significant
from olscli.results import INTERCEPT
from olscli.results.compare import Comparison
from olscli.results.fit import Summary

_STARS = (0.1, 0.05, 0.01)


def compare_document(comparison: Comparison, digits: int, stars: bool = False) -> Document:
    fits, forms = comparison.models, comparison.forms
    terms = dict.fromkeys(name for fit in fits for name in fit.coefficients)

    def row(label: str, cell: Callable[[Summary], str]) -> list[str]:
        return [label, *map(cell, fits)]

    rows = [row("y", lambda fit: fit.y)]
    for term in sorted(terms, key=lambda name: name == INTERCEPT):
        found = [fit.coefficients.get(term) for fit in fits]
        marks = ["*" * sum(e.p < cut for cut in _STARS) if e and stars else "" for e in found]
        rows.append(
            [
                term,
                *(
                    significant(e.estimate, digits) + m if e else ""
                    for e, m in zip(found, marks, strict=True)
                ),
            ]
        )
        rows.append(["", *(f"({significant(e.std_error, digits)})" if e else "" for e in found)])
    rules = [1, len(rows)]
    for name in dict.fromkeys(name for fit in fits for name in (fit.absorbed or {})):
        rows.append(
            [f"{name} effects", *("yes" if name in (f.absorbed or {}) else "no" for f in fits)]
        )
    rows.append(row("n", lambda fit: f"{fit.n:,}"))
    for label, key in (
        ("R²", "r_squared"),
        ("Adjusted R²", "adj_r_squared"),
        ("Within R²", "r_squared_within"),
    ):
        if any(values := [getattr(fit, key) for fit in fits]) or None not in values:
            rows.append([label, *("" if v is None else share(v, digits) for v in values)])
    lines = details(replace(fits[0], absorbed=None, references=None))
    lines[1] = lines[1].replace("Standard errors", "Standard errors, in parentheses", 1)
    if references := {c: level for fit in fits for c, level in (fit.references or {}).items()}:
        lines.append(reference_line(references))
    if stars:
        lines.append(
            "Stars: "
            + ", ".join(f"{'*' * (i + 1)} p < {cut}" for i, cut in enumerate(_STARS))
            + "."
        )
    if any(map(is_uncentered, fits)):
        lines.append("Without an intercept, R² is uncentered.")
    header = [form.form for form in forms] if forms else [f"({i + 1})" for i in range(len(fits))]
    if forms:
        y, best = fits[0].y, min(forms, key=lambda form: form.rmse_y)
        rows.append([f"R² for {y}", *(share(form.r_squared_y, digits) for form in forms)])
        rows.append([f"RMSE for {y}", *(significant(form.rmse_y, digits) for form in forms)])
        lines.append(
            f"R² cannot be compared between {y} and its log. The last two rows can: they use "
            f"smeared predictions of {y} itself, and {best.form} fits best."
        )
    elif len({fit.y for fit in fits}) > 1:
        lines.append("R² cannot be compared across different outcomes.")
    table = Table(["", *header], rows, rules=rules)
    return [table, *stanza(lines, "dim")]


def compare_records(comparison: Comparison) -> Records:
    forms = list(map(asdict, comparison.forms or [])) or [{}] * len(comparison.models)
    header, rows = fit_records(
        [
            replace(fit, y="", group={"model": number, "y": fit.y, **form})
            for number, (fit, form) in enumerate(zip(comparison.models, forms, strict=True), 1)
        ]
    )
    # No model fails alone, so there is no error column.
    return header[:-1], [row[:-1] for row in rows]
