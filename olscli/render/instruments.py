"""Two-stage least squares beside least squares, and its tests."""

import math

from olscli.phrases import percent
from olscli.render.account import Label
from olscli.render.document import Document, Paragraph, Table
from olscli.render.numbers import bounds, fixed, probability, significant
from olscli.render.shape import Shape
from olscli.results.fit import Summary
from olscli.results.instruments import Overidentification


def instruments_document(fit: Summary, shape: Shape, label: Label) -> Document:
    sums = (significant(value, shape.digits + 1) for value in (fit.ssr_residual, fit.sst_total))
    why = (
        "SSR = {} and SST = {}. The residuals use the real x, which is correlated with them, so "
        "SST is not SSE + SSR here, and R² may be negative."
    )
    return [
        _estimators(fit, shape.digits, label),
        *(Paragraph(line, joined=True) for line in _unbounded(fit)),
        _tests(fit, shape.digits, label),
        Paragraph(why.format(*map(shape.rounded, sums)), "dim"),
    ]


def _estimators(fit: Summary, digits: int, label: Label) -> Table:
    rows: list[list[str]] = []
    for name, ols in (fit.ols or {}).items():
        for method, e in (("OLS", ols), ("2SLS", fit.coefficients[name])):
            numbers = (
                significant(v, digits) for v in (e.estimate, e.std_error, e.ci_low, e.ci_high)
            )
            rows.append([label(name) * (e is ols), method, *numbers])
    for at, ends in enumerate(fit.anderson_rubin or []):
        rows.append(["", "  and" if at else "Anderson-Rubin", "", "", *bounds(*ends, digits)])
    header = ["Endogenous", "Method", "Estimate", "Std. error", f"{percent(fit.level, 6)} low"]
    return Table([*header, "high"], rows, labels=2)


def _unbounded(fit: Summary) -> list[str]:
    found = fit.anderson_rubin
    if found == []:
        return [
            "The Anderson-Rubin set is empty: no slope suits all the instruments, so doubt that "
            "they are all valid."
        ]
    if found and not math.isfinite(found[0][0] + found[-1][1]):
        return [
            "The Anderson-Rubin set has no bounds: the instruments are too weak to rule out any "
            "very large effect."
        ]
    return []


def _tests(fit: Summary, digits: int, label: Label) -> Table:
    def row(name: str, law: str, value: float, p: float, *more: str) -> list[str]:
        return [name, law, significant(value, digits), probability(p), *more]

    stages = fit.first_stage or {}
    rows = []
    for name, s in stages.items():
        law, share = f"F({s.df}, {s.df_residual})", fixed(s.partial_r_squared, digits - 1 or 1)
        rows.append(row(f"First stage: {label(name)}", law, s.f, s.p, share))
        if s.conditional_f is not None:
            rows.append(["  given the others", "F", significant(s.conditional_f, digits), "", ""])
    if e := fit.endogeneity:
        rows.append(row("Endogeneity (Wu-Hausman)", f"F({e.df}, {e.df_residual})", e.f, e.p, ""))
    if isinstance(o := fit.overidentification, Overidentification):
        name = f"Overidentification ({o.test.title()})"
        rows.append(row(name, f"χ²({o.df})", o.statistic, o.p, ""))
    return Table(["Test", "", "Statistic", "p", "Partial R²"], rows, labels=2)
