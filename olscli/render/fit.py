"""One fit."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from olscli.phrases import counted, figure, p_value, percent
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.numbers import fixed, share, significant
from olscli.results import INTERCEPT, Estimate
from olscli.results.fit import Account, Failure, Summary

_ERRORS = {"classical": "classical", "cluster": "clustered", "hac": "Newey-West"}
REASONS = {
    "filtered": "by --where",
    "missing": "with missing values",
    "zero_weight": "with zero weight",
    "lag": "lost to lags",
    "singleton": "alone in a fixed effect",
    "totals_rows": "of totals",
}


def fit_document(fit: Summary, digits: int) -> Document:
    document: Document = [
        Heading(equation(fit, digits)),
        estimates_table(fit.coefficients, fit.level, digits),
        _sums_of_squares(fit, digits),
        Paragraph(_measures(fit, digits)),
        *(Paragraph(line, "dim", joined=True) for line in details(fit)),
    ]
    if tests := fit.tests:
        rows = [[t.hypothesis, significant(t.f, digits), f"{t.df}", p_value(t.p)] for t in tests]
        document.append(Table(["Hypothesis", "F", "Restrictions", "p"], rows))
    if vcov := fit.vcov:
        rows = [
            [name, *(significant(v, digits) for v in row.values())] for name, row in vcov.items()
        ]
        document.append(Table(["Covariance", *vcov], rows))
    return document


def equation(fit: Summary, digits: int) -> str:
    terms = [(n, c.estimate) for n, c in fit.coefficients.items() if not math.isnan(c.estimate)]
    parts = [
        f"{'−' if value < 0 else '+'}\u00a0{figure(abs(value), digits)}"
        + ("" if name == INTERCEPT else f"\u00a0{name}")
        for name, value in terms[:8]
    ]
    parts[0] = parts[0].removeprefix("+\u00a0").replace("−\u00a0", "−", 1)
    parts += [f"+\u00a0{counted(len(terms) - 8, 'more term')}"] * (len(terms) > 8)
    parts += [f"+\u00a0{name}\u00a0effects" for name in (fit.absorbed or {})]
    return f"{fit.y} = {' '.join(parts)}"


def estimates_table(
    estimates: Mapping[str, Estimate], level: float, digits: int, label: str = "Term"
) -> Table:
    header = [label, "Estimate", "Std. error", "t", "p", f"{percent(level, 6)} low", "high"]
    standardized = any(estimate.beta is not None for estimate in estimates.values())
    rows = []
    for name, e in estimates.items():
        extra = (e.per_sd or 0.0, e.beta or 0.0) if standardized else ()
        first, second, *rest = (
            significant(value, digits)
            for value in (e.estimate, e.std_error, e.ci_low, e.ci_high, *extra)
        )
        rows.append([name, first, second, fixed(e.t), p_value(e.p), *rest])
    return Table(header + ["Per SD", "Beta"] * standardized, rows)


def is_uncentered(fit: Summary) -> bool:
    return fit.df_explained + fit.df_residual == fit.n


def _sums_of_squares(fit: Summary, digits: int) -> Table:
    total, df = fit.sst_total, fit.df_explained + fit.df_residual
    parts = [
        ("SSE (explained)", fit.sse_explained, fit.df_explained),
        ("SSR (residual)", fit.ssr_residual, fit.df_residual),
        ("SST (about zero)" if is_uncentered(fit) else "SST (total)", total, df),
    ]
    rows = [
        [
            name,
            significant(value, digits + 1),
            f"{df:,}",
            f"{value / total:.1%}" if total else "n/a",
        ]
        for name, value, df in parts
    ]
    return Table(["SST = SSE + SSR", "Sum of squares", "df", "Share"], rows, rules=[2])


def _measures(fit: Summary, digits: int) -> str:
    uncentered = is_uncentered(fit)
    parts = [f"{'uncentered ' * uncentered}R² = {share(fit.r_squared, digits)}"]
    if uncentered and fit.r_squared_centered is not None:
        parts.append(f"centered R² = {share(fit.r_squared_centered, digits)}")
    if fit.r_squared_within is not None:
        parts.append(f"within R² = {share(fit.r_squared_within, digits)}")
    parts.append(f"adjusted R² = {share(fit.adj_r_squared, digits)}")
    parts.append(f"σ = {significant(fit.sigma, digits)}")
    if not math.isnan(fit.f):
        top, bottom = fit.f_df
        parts.append(f"F({top}, {bottom}) = {significant(fit.f, digits)}, p = {p_value(fit.f_p)}")
    return "   ".join(part.replace("= <", "< ").replace(" ", "\u00a0") for part in parts)


def error_kind(fit: Account, counts: bool = True) -> str:
    kind = _ERRORS.get(fit.se_type, f"robust ({fit.se_type.upper()})")
    if clusters := fit.clusters:
        ways = (f"{c} ({counted(n, 'cluster')})" if counts else c for c, n in clusters.items())
        return f"{kind} by {' and '.join(ways)}"
    return f"{kind} with {counted(fit.lags, 'lag')}" if fit.lags is not None and counts else kind


def rows_line(n: int, dropped: Mapping[str, int], missing: Mapping[str, Mapping[str, int]]) -> str:
    tokens = [
        f"{column}: " + ", ".join(f"{n:,} {repr(t) if t else 'empty'}" for t, n in counts.items())
        for column, counts in missing.items()
    ]
    detail = {"missing": f" ({'; '.join(tokens[:6])}{'; and others' * (len(tokens) > 6)})"}
    reasons = [
        f"{count:,} {REASONS[reason]}{detail.get(reason, '') if tokens else ''}"
        for reason, count in dropped.items()
        if count
    ]
    return f"n = {n:,}" + (
        f"; left out {', '.join(reasons)}." if reasons else "; no rows left out."
    )


def reference_line(references: Mapping[str, str]) -> str:
    return f"Reference: {', '.join(f'{c} = {v}' for c, v in references.items())}."


def details(fit: Account) -> list[str]:
    """The rows used, and the conventions in force."""
    rows = rows_line(fit.n, fit.rows_dropped, (fit.missing_values or {}))
    return [rows, *conventions(fit)]


def conventions(fit: Account, counts: bool = True) -> list[str]:
    lines = [f"Standard errors: {error_kind(fit, counts)}."]
    if fit.weights is not None:
        lines[0] += f" Weights: {fit.weights}."
    if absorbed := getattr(fit, "absorbed", None):
        effects = (f"{c} ({counted(n, 'level')})" if counts else c for c, n in absorbed.items())
        lines.append(f"Fixed effects: {', '.join(effects)}.")
    if references := getattr(fit, "references", None):
        lines.append(reference_line(references))
    return lines


def fit_records(result: Any) -> Records:
    """A row to a term and group. A test is a row with its F and p."""
    results = [asdict(each) for each in (result if isinstance(result, list) else [result])]
    fitted = next(each for each in results if "error" not in each)
    outcomes = ["y"] * (len({each.get("y") for each in results} - {None}) > 1)
    first = asdict(next(iter(fitted["coefficients"].values())))
    keys, measures = list(fitted["group"] or {}), [m for m, v in first.items() if v is not None]
    shared = ["n", "r_squared", "se_type"]
    extras = ["f"] * bool(fitted["tests"]) + ["error"] * bool(keys)
    rows: list[list[object]] = []
    for each in results:
        labels = [*(each["group"] or {}).values(), *map(each.get, outcomes)]
        lines = [(term, asdict(e)) for term, e in each.get("coefficients", {}).items()]
        lines += [(t.hypothesis, asdict(t)) for t in each.get("tests") or []]
        for term, values in lines or [(None, each)]:
            cells = *map(values.get, measures), *map(each.get, shared), *map(values.get, extras)
            rows.append([*labels, term, *cells])
    return [*keys, *outcomes, "term", *measures, *shared, *extras], rows


def fit_list_document(results: Sequence[Summary | Failure], digits: int) -> Document:
    from olscli.render.groups import groups_document

    if results[0].group:
        return groups_document(results, digits)
    return [
        part for fit in results if isinstance(fit, Summary) for part in fit_document(fit, digits)
    ]
