"""One fit."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

from olscli.phrases import counted, figure, p_value, percent
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.numbers import fixed, share, significant
from olscli.results import INTERCEPT, Account, Estimate, Fit

_ERRORS = {"classical": "classical", "cluster": "clustered", "hac": "Newey-West"}
REASONS = {
    "filtered": "by --where",
    "missing": "with missing values",
    "zero_weight": "with zero weight",
    "singleton": "alone in a fixed effect",
}


def fit_document(fit: Fit, digits: int) -> Document:
    document: Document = [
        Heading(equation(fit, digits)),
        estimates_table(fit["coefficients"], fit["level"], digits),
        _sums_of_squares(fit, digits),
        Paragraph(_measures(fit, digits)),
        *(Paragraph(line, "dim", joined=True) for line in details(fit)),
    ]
    if tests := fit.get("tests"):
        rows = [
            [t["hypothesis"], significant(t["f"], digits), f"{t['df']}", p_value(t["p"])]
            for t in tests
        ]
        document.append(Table(["Hypothesis", "F", "Restrictions", "p"], rows))
    if vcov := fit.get("vcov"):
        rows = [
            [name, *(significant(v, digits) for v in row.values())] for name, row in vcov.items()
        ]
        document.append(Table(["Covariance", *vcov], rows))
    return document


def equation(fit: Fit, digits: int) -> str:
    terms = [
        (n, c["estimate"]) for n, c in fit["coefficients"].items() if not math.isnan(c["estimate"])
    ]
    parts = [
        f"{'−' if value < 0 else '+'}\u00a0{figure(abs(value), digits)}"
        + ("" if name == INTERCEPT else f"\u00a0{name}")
        for name, value in terms[:8]
    ]
    parts[0] = parts[0].removeprefix("+\u00a0").replace("−\u00a0", "−", 1)
    parts += [f"+\u00a0{counted(len(terms) - 8, 'more term')}"] * (len(terms) > 8)
    parts += [f"+\u00a0{name}\u00a0effects" for name in fit.get("absorbed", {})]
    return f"{fit['y']} = {' '.join(parts)}"


def estimates_table(
    estimates: Mapping[str, Estimate], level: float, digits: int, label: str = "Term"
) -> Table:
    header = [label, "Estimate", "Std. error", "t", "p", f"{percent(level, 6)} low", "high"]
    standardized = any("beta" in estimate for estimate in estimates.values())
    rows = []
    for name, e in estimates.items():
        extra = (e["per_sd"], e["beta"]) if standardized else ()
        first, second, *rest = (
            significant(value, digits)
            for value in (e["estimate"], e["std_error"], e["ci_low"], e["ci_high"], *extra)
        )
        rows.append([name, first, second, fixed(e["t"]), p_value(e["p"]), *rest])
    return Table(header + ["Per SD", "Beta"] * standardized, rows)


def is_uncentered(fit: Fit) -> bool:
    return fit["df_explained"] + fit["df_residual"] == fit["n"]


def _sums_of_squares(fit: Fit, digits: int) -> Table:
    total, df = fit["sst_total"], fit["df_explained"] + fit["df_residual"]
    parts = [
        ("SSE (explained)", fit["sse_explained"], fit["df_explained"]),
        ("SSR (residual)", fit["ssr_residual"], fit["df_residual"]),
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


def _measures(fit: Fit, digits: int) -> str:
    uncentered = is_uncentered(fit)
    parts = [f"{'uncentered ' * uncentered}R² = {share(fit['r_squared'], digits)}"]
    if uncentered:
        parts.append(f"centered R² = {share(fit['r_squared_centered'], digits)}")
    if "r_squared_within" in fit:
        parts.append(f"within R² = {share(fit['r_squared_within'], digits)}")
    parts.append(f"adjusted R² = {share(fit['adj_r_squared'], digits)}")
    parts.append(f"σ = {significant(fit['sigma'], digits)}")
    if not math.isnan(fit["f"]):
        top, bottom = fit["f_df"]
        parts.append(
            f"F({top}, {bottom}) = {significant(fit['f'], digits)}, p = {p_value(fit['f_p'])}"
        )
    return "   ".join(part.replace("= <", "< ").replace(" ", "\u00a0") for part in parts)


def error_kind(fit: Account, counts: bool = True) -> str:
    kind = _ERRORS.get(fit["se_type"], f"robust ({fit['se_type'].upper()})")
    if clusters := fit.get("clusters"):
        ways = (f"{c} ({counted(n, 'cluster')})" if counts else c for c, n in clusters.items())
        return f"{kind} by {' and '.join(ways)}"
    return f"{kind} with {counted(fit['lags'], 'lag')}" if "lags" in fit and counts else kind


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
    rows = rows_line(fit["n"], fit["rows_dropped"], fit.get("missing_values", {}))
    return [rows, *conventions(fit)]


def conventions(account: Account, counts: bool = True) -> list[str]:
    fit = cast(Fit, account)
    lines = [f"Standard errors: {error_kind(fit, counts)}."]
    if "weights" in fit:
        lines[0] += f" Weights: {fit['weights']}."
    if absorbed := fit.get("absorbed"):
        effects = (f"{c} ({counted(n, 'level')})" if counts else c for c, n in absorbed.items())
        lines.append(f"Fixed effects: {', '.join(effects)}.")
    if references := fit.get("references"):
        lines.append(reference_line(references))
    return lines


def fit_records(results: Sequence[Any]) -> Records:
    """A row to a term and group. A test is a row with its F and p."""
    fitted = next(result for result in results if "error" not in result)
    keys, measures = (
        list(fitted.get("group", {})),
        list(next(iter(fitted["coefficients"].values()))),
    )
    shared = ["n", "r_squared", "se_type"]
    extras = ["f"] * ("tests" in fitted) + ["error"] * bool(keys)
    rows: list[list[object]] = []
    for result in results:
        labels, common = [*result.get("group", {}).values()], [result.get(s) for s in shared]
        blank = [None] * len(extras)
        for term, estimate in result.get("coefficients", {}).items():
            rows.append([*labels, term, *estimate.values(), *common, *blank])
        others = [(t["hypothesis"], t) for t in result.get("tests", [])]
        for term, values in others + [(None, result)] * ("error" in result):
            rows.append(
                [*labels, term, *map(values.get, measures), *common, *map(values.get, extras)]
            )
    return [*keys, "term", *measures, *shared, *extras], rows
