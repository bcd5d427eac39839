"""A fit for each group, a row to a group."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from msgspec.structs import replace

from olscli.phrases import counted, p_value
from olscli.render.document import Document, Heading, Paragraph, Table, stanza
from olscli.render.fit import conventions, rows_line
from olscli.render.numbers import share, significant
from olscli.results import INTERCEPT
from olscli.results.fit import Account, Failure, Summary


def by_group(
    results: Sequence[Account | Failure], header: list[str], cells: Mapping[int, list[str]]
) -> Document:
    """A row to a group, then the failures and what all the groups share."""
    fitted = [result for result in results if not isinstance(result, Failure)]
    counts = [f"{name} clusters" for name in (fitted[0].clusters or {})]
    counts += ["Lags"] * (fitted[0].lags is not None)
    rows, failures = [], []
    for index, result in enumerate(cast(Sequence[Any], results)):
        labels = [str(value) for value in result.group.values()]
        if isinstance(result, Failure):
            failures.append(f"{', '.join(labels)}: {result.error}")
            rest = ["n/a"] * (len(header) + len(counts))
        else:
            extra = [
                *(result.clusters or {}).values(),
                *([] if result.lags is None else [result.lags]),
            ]
            rest = [*cells[index], *map(str, extra)]
        rows.append([*labels, f"{result.n:,}", *rest])
    keys = list(results[0].group or {})
    dropped = {r: sum(fit.rows_dropped[r] for fit in fitted) for r in fitted[0].rows_dropped}
    dropped["totals_rows"] = fitted[0].rows_dropped["totals_rows"]
    lines = [
        rows_line(sum(fit.n for fit in fitted), dropped, {}),
        *conventions(fitted[0], False),
    ]
    document: Document = [Table([*keys, "n", *header, *counts], rows, len(keys))]
    document += stanza(lines, "dim")
    if failures:
        more = [f"And {len(failures) - 10:,} more; --json lists them all."] * (len(failures) > 10)
        document.append(Heading(f"{counted(len(failures), 'group')} could not be fitted"))
        document += [Paragraph(line, indent=2, joined=True) for line in failures[:10] + more]
    return document


def groups_document(results: Sequence[Summary | Failure], digits: int) -> Document:
    fits = {i: result for i, result in enumerate(results) if not isinstance(result, Failure)}
    first = next(iter(fits.values()))
    terms = list(dict.fromkeys(name for fit in fits.values() for name in fit.coefficients))
    measures = {"estimate": "", "std_error": "Std. error"}
    measures |= (
        {"per_sd": "Per SD", "beta": "Beta"}
        if next(iter(first.coefficients.values())).beta is not None
        else {}
    )
    pairs = [
        (t, m) for t in terms for m in measures if t != INTERCEPT or m in ("estimate", "std_error")
    ]
    references = [
        name
        for name, level in (first.references or {}).items()
        if any((fit.references or {})[name] != level for fit in fits.values())
    ]
    header = [measures[measure] or term for term, measure in pairs] + ["R²"]
    header += [f"p: {test.hypothesis}" for test in (first.tests or [])]
    header += [f"{name} reference" for name in references]

    def cells(fit: Any) -> list[str]:
        found = fit.coefficients
        row = [significant(getattr(found[t], m), digits) if t in found else "" for t, m in pairs]
        row += [share(fit.r_squared, digits), *(p_value(t.p) for t in (fit.tests or []))]
        return row + [fit.references[name] for name in references]

    rows = {index: cells(fit) for index, fit in fits.items()}
    if references:  # They have their own columns.
        results = [replace(r, references=None) if isinstance(r, Summary) else r for r in results]
    title = f"{first.y}, fitted for each {' and '.join(first.group or {})}"
    return [Heading(title), *by_group(results, header, rows)]
