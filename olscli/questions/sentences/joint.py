"""Coefficients that must be read together: quadratics and interactions."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from olscli.estimation.model import Factor, Term
from olscli.formula.calculus import apply, constant, product
from olscli.formula.syntax import Node
from olscli.formula.terms import LOG_UNITS, term_name
from olscli.phrases import figure
from olscli.questions.account import estimate_records
from olscli.questions.dummies import Power
from olscli.questions.expressions import delta_method
from olscli.questions.margins import Point, effects
from olscli.questions.sentences import single
from olscli.questions.sentences.subject import Subject, interval_of
from olscli.questions.sentences.wording import Interval, capitalised, scaled
from olscli.questions.variables import Variable
from olscli.results.explain import Effect


class Quadratic(NamedTuple):
    linear: int
    square: int
    scale: float  # the square's column is this times x²


def quadratic(subject: Subject, term: Term) -> Quadratic | None:
    """If this term is x or its square, and x enters in no other way."""
    related, monomials = subject.related(term), subject.fit.design.monomials
    if len(related) != 1 or len(pair := term + related[0]) > 2 or any(f.categorical for f in pair):
        return None
    for base, square in (pair, pair[::-1]):
        linear, bend = subject.position[base,], subject.position[square,]
        power = subject.averages.powers.get(square)
        if (written := monomials.get(bend)) and written.degrees == {base.slot: 2}:
            power = Power(base, 2, written.constant)
        if power and power[:2] == (base, 2) and subject.fit.solution.kept[0, [linear, bend]].all():
            return Quadratic(linear, bend, power.scale)
    return None


def curve(subject: Subject, at: int, found: Quadratic) -> Effect:
    fit, y, (linear, square, scale) = subject.fit, subject.y, found
    (x,), names = fit.design.columns[linear].term, fit.design.names
    b1, b2 = (Node("column", value=names[column]) for column in (linear, square))
    mean, step = float(fit.spread.means[0, linear]), subject.step(x, {})
    turn = apply("/", b1, product(constant(-2 * scale), b2))
    # f(x + s) − f(x), over s
    chord = apply("+", b1, product(constant(scale * (2 * mean + step.size)), b2))
    both = delta_method(fit, [turn, chord])
    if at == linear:
        change = y.change(interval_of(both, 1), step)
        made = f", {names[square]}" * (
            fit.design.columns[square].term[0] in subject.averages.powers
        )
        sentence = (
            f"{x.name} enters with its square{made}, so its slope varies. From its mean of "
            f"{figure(mean)}, {step.words} is associated with {change}."
        )
    else:
        bend = scaled(subject.coefficient(square), 2 * scale)
        sentence = (
            f"Each unit of {x.name} is associated with a change of {y.amount(bend)} in the slope "
            f"on {x.name}.{_turning(subject, x, interval_of(both), bend)}"
        )
    turning = estimate_records(both)[0]
    return Effect(sentence, None, turning_point=turning.estimate, turning=turning)


def _turning(subject: Subject, x: Factor, turn: Interval, bend: Interval) -> str:
    if math.isnan(turn[0]):
        return ""
    low, high = subject.sample.tally.low[x.slot], subject.sample.tally.high[x.slot]
    sentence = (
        f" The turning point, a {'peak' if bend[0] < 0 else 'trough'}, is at {x.name} = "
        f"{subject.y.stated(turn)}, {'inside' if low <= turn[0] <= high else 'outside'} the data "
        f"({figure(low)} to {figure(high)})."
    )
    if (unit := LOG_UNITS.get(x.node.op)) and abs(turn[0] * unit) < 700:
        sentence += f" There {x.node.args[0].name} is {figure(math.exp(turn[0] * unit))}."
    doubt = " The data also allow a straight line, so it may lie far beyond that interval."
    return sentence + doubt * (bend[1] < 0 < bend[2])


class Slopes:
    """The marginal effects that the sentences quote, all from one pass."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.variables = {v.node.key: v for v in subject.averages.variables}

    def variable(self, factor: Factor) -> Variable | None:
        """The factor itself, or the only variable that it is a function of."""
        averages = self.subject.averages
        if own := self.variables.get(averages.forms[factor].key):
            return own
        inside = [v for v in averages.variables if averages.holds(factor, v)]
        return inside[0] if len(inside) == 1 else None

    def pair(self, term: Term) -> tuple[Variable, Variable] | None:
        """An interaction's number, and the dummy or category that it differs by."""
        own = [self.variables.get(self.subject.averages.forms[factor].key) for factor in term]
        number, switch = sorted(own, key=lambda v: bool(v and v.levels))[:2]
        fits = len(term) == 2 and number and switch and not number.levels and switch.levels
        return (number, switch) if fits and number and switch else None

    @cached_property
    def found(self) -> dict[tuple[str, object], Interval]:
        """By the effect's name and the point, as (variable, level) or None."""
        subject, asked = self.subject, dict[object, tuple[Variable, Point]]()
        for term in subject.fit.model.terms:
            if len(term) == 1 and subject.related(term) and (own := self.variable(term[0])):
                asked[own] = own, {}
            elif len(term) > 1 and (pair := self.pair(term)):
                for level in pair[1].levels or ():
                    asked[pair, level] = pair[0], {pair[1]: level}
        if not asked:
            return {}
        contrasts, estimates = effects(subject.averages, list(asked.values()))
        return {
            (contrast.name, next(iter(contrast.point.items()), None)): interval_of(estimates, at)
            for at, contrast in enumerate(contrasts)
            if not np.isnan(estimates.estimate[0, at])
        }


def entangled(subject: Subject, slopes: Slopes, at: int) -> Effect:
    """A term of one factor, whose columns enter other terms too."""
    fit, y = subject.fit, subject.y
    name, term, levels = fit.design.columns[at]
    (factor,), related = term, subject.related(term)
    if factor.categorical and factor.slot not in fit.contrasted[term]:
        return single.own_level(subject, at)
    names = ", ".join(map(term_name, related))
    partners = tuple({f: None for other in related for f in other if f != factor})
    if all(factor in t for t in related) and not subject.cells(term) & subject.cells(partners):
        where = " and ".join(f"{f.name} is {subject.start(f)}" for f in partners)
        reading = capitalised(single.association(subject, at, subject.step(factor, levels)))
        sentence = f"{name} also enters {names}. Only where {where}: {reading}"
    else:
        sentence = (
            f"The coefficient of {name} is {y.stated(subject.coefficient(at))}, but {name} cannot "
            f"change with {names} held fixed, so read them together, as olscli margins does."
        )
    variable = slopes.variable(factor)
    earlier = (t[0] for t in related if len(t) == 1 and subject.position[t] < at)
    first = all(slopes.variable(other) != variable for other in earlier)
    asked = name if factor.categorical or not variable else variable.name
    if first and variable and (mean := slopes.found.get((asked, None))):
        what = "gap in {} for {}" if variable.levels else "slope of {} on {}"
        sentence += (
            f" Averaged over the rows, the {what.format(y.measure, asked)} is {y.amount(mean)}."
        )
    return Effect(sentence + single.means(subject, at), None, single.sides(subject, at) or None)


def interaction(subject: Subject, slopes: Slopes, at: int) -> str:
    fit, y = subject.fit, subject.y
    name, term, levels = fit.design.columns[at]
    values, terms = subject.coefficient(at), fit.model.terms
    first, second, *more = sorted(term, key=lambda f: bool(subject.labels(f, levels)))
    compared, switch = subject.labels(first, levels), subject.labels(second, levels)
    contrasts = all(f.slot in fit.contrasted[term] for f in term if f.categorical)
    alone = all(not subject.cells((first,)) & subject.cells(t) for t in subject.related(term))
    if not (more or compared) and switch and alone and not (second.categorical and contrasts):
        reading = single.association(subject, at, subject.step(first, levels))
        return f"Where {second.name} is {switch[0]}, {reading}"
    pure = all(len(t) == 1 or not {*term} & {*t} for t in subject.related(term))
    if more or not contrasts or (first,) not in terms:
        return (
            f"The coefficient of the interaction {name} is {y.stated(values)}. The association of "
            f"each of its parts with {y.name} depends on the others, so none stands alone."
        )
    what = f"slope of {y.measure} on {first.name}"
    if compared:
        what = f"gap in {y.measure} for {first.name} = {compared[0]} rather than {compared[1]}"
    step = subject.step(second, levels)
    sentence = (
        f"{capitalised(step.words)} is associated with a change of "
        f"{y.amount(scaled(values, step.size))} in the {what}"
    )
    higher = [t for t in terms if {*term} < {*t}]
    others = {f: None for t in higher for f in t if f not in term}
    where = " and ".join(f"{f.name} is {subject.start(f)}" for f in others)
    sentence += f", where {where}." if where else "."
    if pair := slopes.pair(term):
        each = [slopes.found.get((pair[0].name, (pair[1], level))) for level in switch]
        if each[0] and each[1]:
            sentence += (
                f" {'That slope' if pure else 'Averaged over the rows, that slope'} is "
                f"{y.amount(each[0])} where {second.name} is {switch[0]}, and {y.amount(each[1])} "
                f"where it is {switch[1]}."
            )
    return sentence
