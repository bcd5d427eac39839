"""A fit for each group, a row to a group."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from olscli.phrases import counted, p_value
from olscli.render.document import Document, Heading, Paragraph, Table, stanza
from olscli.render.fit import REASONS, conventions, rows_line
from olscli.render.numbers import share, significant
from olscli.results import INTERCEPT, Account, Failure, Fit


def by_group(
    results: Sequence[Account | Failure], header: list[str], cells: Mapping[int, list[str]]
) -> Document:
    """A row to a group, then the failures and what all the groups share."""
    fitted = [result for result in results if "error" not in result]
    counts = [f"{name} clusters" for name in fitted[0].get("clusters", {})]
    counts += ["Lags"] * ("lags" in fitted[0])
    rows, failures = [], []
    for index, result in enumerate(cast(Sequence[Any], results)):
        labels = [str(value) for value in result["group"].values()]
        if "error" in result:
            failures.append(f"{', '.join(labels)}: {result['error']}")
            rest = ["n/a"] * (len(header) + len(counts))
        else:
            extra = [
                *result.get("clusters", {}).values(),
                *filter(None, [str(result.get("lags", ""))]),
            ]
            rest = [*cells[index], *map(str, extra)]
        rows.append([*labels, f"{result['n']:,}", *rest])
    keys = list(results[0]["group"])
    dropped = {r: sum(fit["rows_dropped"][r] for fit in fitted) for r in REASONS}
    lines = [
        rows_line(sum(fit["n"] for fit in fitted), dropped, {}),
        *conventions(fitted[0], False),
    ]
    document: Document = [Table([*keys, "n", *header, *counts], rows, len(keys))]
    document += stanza(lines, "dim")
    if failures:
        more = [f"And {len(failures) - 10:,} more; --json lists them all."] * (len(failures) > 10)
        document.append(Heading(f"{counted(len(failures), 'group')} could not be fitted"))
        document += [Paragraph(line, indent=2, joined=True) for line in failures[:10] + more]
    return document


def groups_document(results: Sequence[Fit | Failure], digits: int) -> Document:
    fits = {i: result for i, result in enumerate(results) if "error" not in result}
    first = next(iter(fits.values()))
    terms = list(dict.fromkeys(name for fit in fits.values() for name in fit["coefficients"]))
    measures = {"estimate": "", "std_error": "Std. error"}
    measures |= (
        {"per_sd": "Per SD", "beta": "Beta"}
        if "beta" in next(iter(first["coefficients"].values()))
        else {}
    )
    pairs = [
        (t, m) for t in terms for m in measures if t != INTERCEPT or m in ("estimate", "std_error")
    ]
    references = [
        name
        for name, level in first.get("references", {}).items()
        if any(fit["references"][name] != level for fit in fits.values())
    ]
    header = [measures[measure] or term for term, measure in pairs] + ["R²"]
    header += [f"p: {test['hypothesis']}" for test in first.get("tests", [])]
    header += [f"{name} reference" for name in references]

    def cells(fit: Any) -> list[str]:
        found = fit["coefficients"]
        row = [significant(found[t][m], digits) if t in found else "" for t, m in pairs]
        row += [share(fit["r_squared"], digits), *(p_value(t["p"]) for t in fit.get("tests", []))]
        return row + [fit["references"][name] for name in references]

    rows = {index: cells(fit) for index, fit in fits.items()}
    if references:  # They have their own columns.
        results = [cast(Fit, {k: v for k, v in r.items() if k != "references"}) for r in results]
    title = f"{first['y']}, fitted for each {' and '.join(first['group'])}"
    return [Heading(title), *by_group(results, header, rows)]
