"""One fit."""

import math
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from olscli.phrases import counted, figure, percent
from olscli.render.account import details
from olscli.render.document import Document, Heading, Paragraph, Table, stanza
from olscli.render.measures import MEASURES, OF_INSTRUMENTS, SUMS, measured
from olscli.render.names import Names, names_of
from olscli.render.numbers import (
    bounds,
    count,
    fixed,
    percentage,
    probability,
    share,
    significant,
    trimmed,
)
from olscli.render.shape import STARS_NOTE, Shape
from olscli.render.tidy import fit_records
from olscli.results import INTERCEPT, Estimate
from olscli.results.columns import keys
from olscli.results.fit import Failure, Summary

__all__ = ["fit_records"]

_PLAIN = Shape()


def fit_document(fit: Summary, shape: Shape) -> Document:
    if shape.below or shape.titles:
        return fit_list_document([fit], shape)
    names, digits = names_of([fit], shape), shape.digits
    shown = [(row.label, fit.coefficients[row.names[0]]) for row in names.rows()]
    table = _estimates(shown, fit.level, shape)
    lines = details(replace(fit, references=shown_references(fit, names)), names.label)
    if hidden := names.dummies(hidden=True):
        lines.append(f"Dummies not shown: {', '.join(map(names.label, hidden))}.")
    lines += [STARS_NOTE + " They use the bootstrap's p." * bool(fit.bootstrap)] * shape.stars
    measures = list(filter(None, [_measures(fit, names, shape)]))
    beside = _bootstraps(shown, fit.level, digits)
    if not shape.paper if shape.stats is None else SUMS in shape.stats:
        beside += _decomposition(fit, names, shape)
    document: Document
    if shape.paper:
        notes = [f"Outcome: {names.label(fit.y)}.", *measures, *lines]
        document = [table._replace(notes=notes), *beside]
    else:
        footer = [*map(Paragraph, measures), *stanza(lines, "dim")]
        document = [Heading(_equation(fit, names, shape)), table, *beside]
        document += [line._replace(joined=bool(at)) for at, line in enumerate(footer)]
    document += _answers(fit, shape) + _covariance(fit, names, shape)
    names.check_labels()
    return document


def fit_list_document(results: Sequence[Summary | Failure], shape: Shape) -> Document:
    """A row to each group. With --below or --title, or for several outcomes, a column to each."""
    from olscli.render.compare import side_by_side
    from olscli.render.groups import groups_document

    if results[0].group and not (shape.below or shape.titles):
        return groups_document(results, shape)
    fits = [fit for fit in results if isinstance(fit, Summary)]
    matrices = [
        part for fit in fits if fit.vcov for part in _covariance(fit, names_of([fit], shape), shape)
    ]
    return [*side_by_side(results, shape), *matrices]


def equation(fit: Summary, digits: int) -> str:
    return _equation(fit, names_of([fit], _PLAIN), Shape(digits))


def _equation(fit: Summary, names: Names, shape: Shape) -> str:
    terms = [(row, fit.coefficients[row.names[0]].estimate) for row in names.rows()]
    terms = [(row, value) for row, value in terms if not math.isnan(value)][:8]
    parts = [
        f"{'−' if value < 0 else '+'}\u00a0{shape.rounded(trimmed(abs(value), shape.digits))}"
        + ("" if row.names[0] == INTERCEPT else f"\u00a0{row.label}")
        for row, value in terms
    ]
    others = sum(not math.isnan(c.estimate) for c in fit.coefficients.values()) - len(terms)
    parts += [f"+\u00a0{counted(others, 'more term')}"] * bool(others)
    parts += [f"+\u00a0{names.label(name)}\u00a0effects" for name in fit.absorbed or {}]
    parts[0] = parts[0].removeprefix("+\u00a0").replace("−\u00a0", "−", 1)
    return f"{names.label(fit.y)} = {' '.join(parts)}"


def shown_references(fit: Summary, names: Names) -> dict[str, str]:
    return {name: level for name, level in (fit.references or {}).items() if names.shows(name)}


def estimates_table(
    estimates: Mapping[str, Estimate], level: float, digits: int, label: str = "Term"
) -> Table:
    return _estimates(list(estimates.items()), level, Shape(digits), label)


def _estimates(
    estimates: Sequence[tuple[str, Estimate]], level: float, shape: Shape, label: str = "Term"
) -> Table:
    def cells(e: Estimate) -> dict[str, str]:
        p = e.bootstrap.p if e.bootstrap else e.p
        found: dict[str, str] = {
            "Estimate": shape.starred(significant(e.estimate, shape.digits), p),
            "Std. error": significant(e.std_error, shape.digits),
            "t": fixed(e.t),
        }
        if e.df is not None:
            found["df"] = fixed(e.df, 1)
        found["p"] = probability(e.p)
        sizes = {f"{percent(level, 6)} low": e.ci_low, "high": e.ci_high}
        sizes |= {name: v for name, v in (("Per SD", e.per_sd), ("Beta", e.beta)) if v is not None}
        return found | {name: significant(value, shape.digits) for name, value in sizes.items()}

    rows = [cells(estimate) for _, estimate in estimates]
    header = keys(rows)
    return Table(
        [label, *header],
        [
            [name, *(row.get(head, "") for head in header)]
            for (name, _), row in zip(estimates, rows, strict=True)
        ],
    )


def _bootstraps(estimates: Sequence[tuple[str, Estimate]], level: float, digits: int) -> Document:
    rows = [
        [name, probability(b.p), *bounds(b.ci_low, b.ci_high, digits)]
        for name, estimate in estimates
        if (b := estimate.bootstrap) and not math.isnan(b.p)
    ]
    return [Table(["Bootstrap", "p", f"{percent(level, 6)} low", "high"], rows)] if rows else []


def _decomposition(fit: Summary, names: Names, shape: Shape) -> Document:
    if not fit.first_stage:
        return [_sums_of_squares(fit, shape.digits)]
    from olscli.render.instruments import instruments_document

    return instruments_document(fit, shape, names.label)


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
        [name, significant(value, digits + 1), count(df), percentage(value / (total or math.nan))]
        for name, value, df in parts
    ]
    return Table(["SST = SSE + SSR", "Sum of squares", "df", "Share"], rows, rules=[2])


def _measures(fit: Summary, names: Names, shape: Shape) -> str:
    digits, parts = shape.digits, dict[str, str]()
    if shape.stats is None:
        uncentered = is_uncentered(fit)
        shares = {
            f"{'uncentered ' * uncentered}R²": fit.r_squared,
            "centered R²": fit.r_squared_centered if uncentered else None,
            "within R²": fit.r_squared_within,
            "adjusted R²": fit.adj_r_squared,
        }
        parts = {name: share(value, digits) for name, value in shares.items() if value is not None}
        parts["σ"] = significant(fit.sigma, digits)
        if not math.isnan(fit.f):
            f = shape.rounded(significant(fit.f, digits))
            parts[f"F({fit.f_df[0]}, {figure(fit.f_df[1])}) = {f}, p"] = probability(fit.f_p)
    asked = None if shape.stats is None else [name for name in shape.stats if name != SUMS]
    # In a paper, the instruments have no table of their own.
    usual = ("ols", *OF_INSTRUMENTS, "endogeneity") if shape.paper else ()
    for name, subject, (value,) in measured([fit], asked, usual):
        parts[names.measure(name, subject)] = MEASURES[name].spell(value, digits)
    texts = (f"{name} = {shape.rounded(value)}" for name, value in parts.items())
    # Only the terminal keeps a run of spaces.
    gap = "; " if shape.paper else "   "
    joined = gap.join(text.replace("= <", "< ").replace(" ", "\u00a0") for text in texts)
    return joined + "." * bool(joined and shape.paper)


def _answers(fit: Summary, shape: Shape) -> Document:
    """The tables that further options add."""
    document: Document = []
    digits = shape.digits
    if derived := fit.estimates:
        document.append(
            _estimates([(e.expression, e) for e in derived], fit.level, shape, "Expression")
        )
    if joint := [test for test in fit.tests or [] if test.t is None]:
        rows = [
            [t.hypothesis, significant(t.f, digits), count(t.df), probability(t.p)] for t in joint
        ]
        document.append(Table(["Hypothesis", "F", "Restrictions", "p"], rows))
    if rows := [
        [t.hypothesis, fixed(t.t), probability(t.p)] for t in fit.tests or [] if t.t is not None
    ]:
        document.append(Table(["Alternative", "t", "p, one-sided"], rows))
    return document


def _covariance(fit: Summary, names: Names, shape: Shape) -> Document:
    if not (vcov := fit.vcov):
        return []
    terms = [(row.label, row.names[0]) for row in names.rows() if row.names[0] in vcov]
    rows = [
        [label, *(significant(vcov[name][other], shape.digits) for _, other in terms)]
        for label, name in terms
    ]
    return [Table(["Covariance", *(label for label, _ in terms)], rows)]
