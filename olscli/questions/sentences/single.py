"""Coefficients that can be read on their own."""

from olscli.phrases import figure, percent
from olscli.questions.sentences.subject import Subject
from olscli.questions.sentences.wording import Step, capitalised
from olscli.results import Side
from olscli.results.explain import Effect

_CURVED = {
    **dict.fromkeys(("^", "sqrt", "exp"), "The slope in {} itself changes along the curve."),
    "asinh": "Where {0} is far above 1, 0.01 of a unit is about 1% more {0}; near 0 it is not.",
}


def intercept(subject: Subject) -> Effect:
    fit, y, tally = subject.fit, subject.y, subject.sample.tally
    value = y.level(subject.coefficient(0))
    what = y.plain.removeprefix("the ") if y.binary else y.name
    if not fit.model.terms:
        return Effect(f"The {what if y.binary else f'mean of {what}'} is {value}.", None)
    factors = fit.model.factors
    point = " and ".join(f"{f.name} is {subject.start(f)}" for f in factors)
    point = point if len(factors) < 4 else "every term is 0"
    sentence = f"Where {point}, the predicted {what} is {value}."
    for f in factors:
        if not f.categorical and not tally.low[f.slot] <= 0 <= tally.high[f.slot]:
            sentence += (
                f" That lies outside the data, where {f.name} runs from "
                f"{figure(tally.low[f.slot])} to {figure(tally.high[f.slot])}, so the "
                "intercept only positions the line."
            )
            break
    return Effect(sentence, None)


def effect(subject: Subject, at: int) -> Effect:
    fit, y, values = subject.fit, subject.y, subject.coefficient(at)
    _, term, levels = fit.design.columns[at]
    (factor,), groups = term, sides(subject, at)
    if factor.categorical and factor.slot not in fit.contrasted[term]:
        return own_level(subject, at)
    step, node = subject.step(factor, levels), factor.node
    sentence = capitalised(association(subject, at, step))
    node = node.args[0] if node.op == "I" else node
    if node.op in _CURVED and node.args[0].varies and not groups:
        sentence += " " + _CURVED[node.op].format(node.args[0].name)
    return Effect(
        sentence + means(subject, at),
        y.percent(values[0] * step.size),
        groups or None,
        percentage_points=100 * values[0] * step.size if y.binary else None,
    )


def own_level(subject: Subject, at: int) -> Effect:
    """A dummy that stands in for the intercept."""
    (factor,), (side, _) = subject.fit.design.columns[at].term, sides(subject, at)
    value = subject.y.level(subject.coefficient(at))
    sentence = f"Where {factor.name} is {side.label}, the line for {subject.y.measure} starts at"
    return Effect(f"{sentence} {value}.", None, [side])


def association(subject: Subject, at: int, step: Step) -> str:
    fit, term = subject.fit, subject.fit.design.columns[at].term
    others = len(fit.model.terms) - len(subject.related(term)) > 1
    fixed = ", holding the other terms fixed" * others
    fixed += f", within the same {' and '.join(fit.absorbed)}" * bool(fit.absorbed)
    moved = ", as the instruments bring it about," * (term in fit.model.endogenous)
    change = subject.y.change(subject.coefficient(at), step)
    return f"{step.words}{moved} is associated with {change}{fixed}."


def sides(subject: Subject, at: int) -> list[Side]:
    """The two groups that a dummy compares; none if the term is no dummy."""
    _, (factor,), levels = subject.fit.design.columns[at]
    if not (labels := subject.labels(factor, levels)):
        return []
    pair = [1, 0]
    if factor.categorical:
        pair = [levels[factor.slot], subject.fit.references[factor.slot][0]]
    n, weight, total = subject.by_level(factor)
    return [
        Side(label, int(n[i]), float(total[i] / weight[i]))
        for label, i in zip(labels, pair, strict=True)
    ]


def means(subject: Subject, at: int) -> str:
    """A dummy's raw means. An instrumented one is not a comparison of those."""
    y, term = subject.y, subject.fit.design.columns[at].term
    if term in subject.fit.model.endogenous or not (groups := sides(subject, at)):
        return ""
    what, spell = (y.plain, percent) if y.binary else (f"mean {y.name}", figure)
    each = (f"{spell(side.mean)} where it is {side.label} (n = {side.n:,})" for side in groups)
    return f" By {term[0].name}, {what} is {' and '.join(each)}."
