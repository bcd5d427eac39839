"""What is true of a fit as a whole."""

import math
from collections.abc import Iterator

from olscli.formula.calculus import ONE, apply, total
from olscli.formula.syntax import Node
from olscli.formula.terms import term_name
from olscli.formula.variables import CELLS, cells_in, lags_inside
from olscli.phrases import figure, percent
from olscli.questions.expressions import delta_method
from olscli.questions.sentences.subject import Subject, interval_of
from olscli.questions.sentences.wording import step_in


def remarks(subject: Subject) -> list[str]:
    return [*_long_runs(subject), *_scale(subject), *_shares(subject), *_cautions(subject)]


def _unlagged(node: Node) -> Node:
    if node.op == "lag":
        return _unlagged(node.args[0])
    return node if node.op in CELLS else node._replace(args=tuple(map(_unlagged, node.args)))


def _long_runs(subject: Subject) -> Iterator[str]:
    """Σβ / (1 − Σρ), for the lags of an x and of y that enter in no other way."""
    fit, series, uses = subject.fit, dict[object, list[int]](), dict[str, int]()
    for term in fit.model.terms:
        for name in {name for factor in term for name in subject.averages.forms[factor].columns}:
            uses[name] = uses.get(name, 0) + 1
        form, at = subject.averages.forms[term[0]], subject.position[term]
        once = len(cells_in(form)) == 1
        if len(term) == 1 and not term[0].categorical and once and fit.solution.kept[0, at]:
            series.setdefault(_unlagged(form).key, []).append(at)

    def summed(columns: list[int]) -> Node:
        return total(*(Node("column", value=fit.design.names[at]) for at in columns))

    y = lags_inside(fit.model.y.node)
    echoes = series.pop(y.key, [])
    persistence = fit.solution.coefficients[0, echoes]
    if sum(uses.get(name, 0) for name in y.columns) != len(echoes) or abs(persistence).sum() >= 1:
        return
    for columns in series.values():
        x = fit.design.columns[columns[0]].term[0].node
        x = x.args[0] if x.op == "lag" else x
        if (columns[1:] or echoes) and all(uses[name] == len(columns) for name in x.columns):
            run = apply("/", summed(columns), apply("-", ONE, summed(echoes)))
            step = step_in(x, False)
            change = subject.y.change(interval_of(delta_method(fit, [run])), step)
            yield f"In the long run, {step.words}, kept up in every period, goes with {change}."


def _scale(subject: Subject) -> Iterator[str]:
    y = subject.y
    if y.binary and subject.fit.model.terms:
        robust = " Its errors are heteroskedastic, so add --robust."
        yield (
            f"{y.name} is 0 or 1, so this is a linear probability model, whose predictions may "
            f"fall outside 0 to 100%.{robust * (subject.summary.se_type == 'classical')}"
        )
    if y.node.op in ("log1p", "asinh"):
        inner = y.node.args[0].name
        yield (
            f"Changes in {y.name} are not percentages. A change of 0.01 is about 1% more {inner} "
            f"only where {inner} is far above 1; with values near 0, the estimates depend on its "
            "units."
        )


def _shares(subject: Subject) -> Iterator[str]:
    summary, fit = subject.summary, subject.fit
    if fit.model.endogenous:
        yield "With instruments, R² is not a share of the variation, and may be negative."
        return
    if fit.model.terms and not math.isnan(summary.r_squared):
        whole = f"the variation in {summary.y}"
        whole = whole if fit.sums.constant[0] else f"the squares of {summary.y} about zero"
        yield (
            f"R² is {figure(summary.r_squared, 3)}: the model accounts for "
            f"{percent(summary.r_squared)} of {whole}, and leaves the rest in the residuals."
        )
    if summary.r_squared_within is not None and not math.isnan(summary.r_squared_within):
        yield (
            "Of the variation that the fixed effects leave, the terms account for "
            f"{percent(summary.r_squared_within)}."
        )


def _cautions(subject: Subject) -> Iterator[str]:
    model, y = subject.fit.model, subject.y
    outcome = y.plain if y.log_unit else y.name
    if not subject.fit.sums.constant[0]:
        yield (
            "The line is forced through the origin, so the slope is biased unless the true "
            "intercept is zero."
        )
    if model.endogenous:
        inside, outside = (
            " and ".join(map(term_name, terms)) for terms in (model.endogenous, model.instruments)
        )
        yield (
            f"Two-stage least squares uses only the part of {inside} that moves with {outside}. "
            f"That gives an effect, for those whom the instruments move, only if they have no "
            f"other link with {outcome}."
        )
    elif model.terms:
        yield (
            f"These are associations. Anything left out that moves with x and with {outcome} is "
            "mixed into them."
        )
