"""Coefficients in plain words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor
from olscli.formula.syntax import Node
from olscli.formula.terms import LOG_UNITS, term_name
from olscli.phrases import figure, percent
from olscli.questions.dummies import is_dummy
from olscli.reading.values.kinds import Kind
from olscli.results import Side
from olscli.results.explain import Effect
from olscli.results.fit import Summary
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats


class Step(NamedTuple):
    """A change in x, as words and as a multiple of the coefficient."""

    words: str
    size: float = 1.0
    rough_size: float = 1.0  # the usual approximation


class Interpreter:
    def __init__(self, fit: Fit, sample: Sample, summary: Summary) -> None:
        self.fit, self.sample, self.summary = fit, sample, summary
        y = fit.model.y.node
        self.log_unit = LOG_UNITS.get(y.op)
        self.y = y.args[0].name if self.log_unit else y.name
        self.interval = f"{percent(summary.level, 6)} interval"
        self._position = {column.term: at for at, column in enumerate(fit.design.columns)}
        self._tables: dict[Factor, Floats] = {}

    def effects(self) -> dict[str, Effect]:
        kept, names = self.fit.solution.kept[0], self.fit.design.names
        effects: dict[str, Effect] = {}
        for at in np.flatnonzero(self.fit.used[0, :-1]).tolist():
            if not kept[at]:
                sentence = f"{names[at]} repeats other terms, so it has no estimate of its own."
                effects[names[at]] = Effect(sentence=sentence, percent=None)
            else:
                effects[names[at]] = self._effect(at) if at else self._intercept()
        return effects

    def remarks(self) -> list[str]:
        summary, fit, remarks = self.summary, self.fit, []
        if fit.model.terms and not math.isnan(summary.r_squared):
            whole = f"the variation in {summary.y}"
            whole = whole if fit.sums.constant[0] else f"the squares of {summary.y} about zero"
            remarks.append(
                f"R² is {figure(summary.r_squared, 3)}: the model accounts for "
                f"{percent(summary.r_squared)} of {whole}, and leaves the rest in the residuals."
            )
        if summary.r_squared_within is not None:
            remarks.append(
                f"Of the variation that the fixed effects leave, the terms account for "
                f"{percent(summary.r_squared_within)}."
            )
        if not fit.sums.constant[0]:
            remarks.append(
                "The line is forced through the origin, so the slope is biased unless the true "
                "intercept is zero."
            )
        if fit.model.terms:
            remarks.append(
                f"These are associations. Anything left out that moves with x and with {self.y} is "
                "mixed into them."
            )
        return remarks

    def _coefficient(self, at: int) -> Sequence[float]:
        found = self.summary.coefficients[self.fit.design.names[at]]
        return found.estimate, found.ci_low, found.ci_high

    def _range(self, low: str, high: str) -> str:
        return "no interval" if low == "n/a" else f"{self.interval} {low} to {high}"

    def _stated(self, values: Sequence[float]) -> str:
        value, low, high = map(figure, values)
        return f"{value} ({self._range(low, high)})"

    def _change(self, values: Sequence[float], step: Step) -> tuple[str, float | None]:
        """What goes with a step in x, and the same as a percentage if y is logged."""
        if not self.log_unit:
            value, low, high = (figure(v * step.size) for v in values)
            rough = f"about {figure(values[0] * step.rough_size)}; " * (step.size != 1)
            return f"a change of {value} in {self.y} ({rough}{self._range(low, high)})", None
        shares = [math.expm1(min(v * step.size * self.log_unit, 700)) for v in values]
        value, low, high = (percent(share) if share == share else "n/a" for share in shares)
        rough = (
            f"about {percent(values[0] * step.rough_size * self.log_unit)} by the usual "
            "approximation"
        )
        return f"a change of {value} in {self.y} ({rough}; {self._range(low, high)})", 100 * shares[
            0
        ]

    def _intercept(self) -> Effect:
        fit, values, tally = self.fit, self._coefficient(0), self.sample.tally
        if not fit.model.terms:
            return Effect(
                sentence=f"The mean of {self.summary.y} is {self._stated(values)}.", percent=None
            )
        factors = fit.model.factors
        where = [f"{f.name} is {self._reference(f) if f.categorical else 0}" for f in factors]
        point = " and ".join(where) if len(where) < 4 else "every term is 0"
        sentence = f"Where {point}, the predicted {self.summary.y} is {self._stated(values)}."
        for f in factors:
            if not f.categorical and not tally.low[f.slot] <= 0 <= tally.high[f.slot]:
                sentence += (
                    f" That lies outside the data, where {f.name} runs from "
                    f"{figure(tally.low[f.slot])} to {figure(tally.high[f.slot])}, so the "
                    "intercept only positions the line."
                )
                break
        return Effect(sentence=sentence, percent=None)

    def _reference(self, factor: Factor) -> str:
        return self.fit.design.labels[factor.slot][self.fit.references[factor.slot][0]]

    def _effect(self, at: int) -> Effect:
        fit = self.fit
        name, term, levels = fit.design.columns[at]
        columns = {column for factor in term for column in factor.node.columns}
        related = [
            other
            for other in fit.model.terms
            if other != term and any(columns & set(f.node.columns) for f in other)
        ]
        values, factor = self._coefficient(at), term[0]
        if quadratic := self._quadratic(term, related):
            return self._curve(at, *quadratic)
        if len(term) > 1:
            return Effect(sentence=self._interaction(at), percent=None)
        sides = self._sides(at)
        if factor.categorical and factor.slot not in fit.contrasted[term]:
            sentence = (
                f"Where {factor.name} is {fit.design.labels[factor.slot][levels[factor.slot]]}"
            )
            sentence += f", the line for {self.summary.y} starts at {self._stated(values)}."
            return Effect(sentence=sentence, percent=None, groups=sides[:1])
        words, share = self._change(values, step := self._step(factor, sides))
        others = len(fit.model.terms) - len(related) > 1
        fixed = ", holding the other terms fixed" * others
        fixed += f", within the same {' and '.join(fit.absorbed)}" * bool(fit.absorbed)
        sentence = f"{step.words} is associated with {words}{fixed}."
        if related:
            names = ", ".join(map(term_name, related))
            partners = {f: None for other in related for f in other if f != factor}
            if all(factor in other for other in related) and not any(
                columns & set(f.node.columns) for f in partners
            ):
                where = (
                    f"{f.name} is {self._reference(f) if f.categorical else 0}" for f in partners
                )
                sentence = (
                    f"{name} also enters {names}. Only where {' and '.join(where)}: {sentence}"
                )
            else:
                sentence = (
                    f"The coefficient of {name} is {self._stated(values)}, but {name} cannot "
                    f"change while {names} stays fixed, so read them together: olscli predict --at "
                    "compares chosen values."
                )
            share = None
        elif factor.node.op in ("^", "sqrt"):
            sentence += f" The slope in {factor.node.args[0].name} itself changes along the curve."
        if sides:
            means = (f"{figure(s.mean)} where it is {s.label} (n = {s.n:,})" for s in sides)
            sentence += f" By {factor.name}, mean {self.summary.y} is {' and '.join(means)}."
        return Effect(sentence, share, sides or None)

    def _step(self, factor: Factor, sides: list[Side]) -> Step:
        node = factor.node
        if sides:
            return Step(f"Having {node.name} = {sides[0].label} rather than {sides[1].label}")
        if unit := LOG_UNITS.get(node.op):
            return Step(f"A 1% higher {node.args[0].name}", math.log(1.01) / unit, 0.01 / unit)
        if node.op == "column" and self.sample.plan.kinds[node.value] == Kind.DATE:
            return Step(f"One day later in {node.name}")
        return Step(f"One more unit of {node.name}")

    def _sides(self, at: int) -> list[Side]:
        """The two groups that a dummy compares; none if the term is no dummy."""
        _, (factor,), levels = self.fit.design.columns[at]
        if factor.categorical:
            labels = self.fit.design.labels[factor.slot]
            pair = [levels[factor.slot], int(self.fit.references[factor.slot][0])]
        elif is_dummy(self.fit, self.sample, at):
            labels, pair = ["0", "1"], [1, 0]
        else:
            return []
        if factor not in self._tables:
            self._tables[factor] = self._by_level(factor, len(labels))
        n, weight, total = self._tables[factor]
        return [Side(label=labels[i], n=int(n[i]), mean=float(total[i] / weight[i])) for i in pair]

    def _by_level(self, factor: Factor, size: int) -> Floats:
        y = self.fit.model.y.slot

        def add(totals: list[Floats], block: Block) -> None:
            at = (
                block.codes[factor.slot]
                if factor.categorical
                else block.values[factor.slot].astype(int)
            )
            weights = 1.0 if block.weights is None else block.weights
            for total, values in zip(
                totals[0], (1.0, weights, weights * block.values[y]), strict=True
            ):
                np.add.at(total, at, values)

        return self.sample.blocks.totals([(3, size)], add)[0]

    def _interaction(self, at: int) -> str:
        name, term, levels = self.fit.design.columns[at]
        stated, terms = self._stated(self._coefficient(at)), self.fit.model.terms
        first, *rest = sorted(term, key=lambda factor: factor.categorical)
        if len(rest) > 1 or any((f,) not in terms for f in term if f == first or not f.categorical):
            return (
                f"The coefficient of the interaction {name} is {stated}. The association of each "
                f"of its parts with {self.summary.y} depends on the others, so none stands alone."
            )

        def is_switch(f: Factor) -> bool:
            return f.categorical or is_dummy(self.fit, self.sample, self._position[f,])

        first, second = sorted(term, key=is_switch)

        def versus(f: Factor) -> str:
            if not f.categorical:
                return f"{f.name} = 1 rather than 0"
            return (
                f"{f.name} = {self.fit.design.labels[f.slot][levels[f.slot]]} rather than "
                f"{self._reference(f)}"
            )

        what = (
            f"gap in {self.summary.y} for {versus(first)}"
            if is_switch(first)
            else f"slope of {self.summary.y} on {first.name}"
        )
        step = (
            f"Having {versus(second)}" if is_switch(second) else f"One more unit of {second.name}"
        )
        return f"{step} is associated with a change of {stated} in the {what}."

    def _quadratic(
        self, term: tuple[Factor, ...], related: list[tuple[Factor, ...]]
    ) -> tuple[int, int] | None:
        """The columns of x and x², if this term is one of them and x enters in no other way."""
        if len(related) != 1 or len(term) > 1 or len(related[0]) > 1:
            return None
        for base, square in ((term, related[0]), (related[0], term)):
            pair = self._position[base], self._position[square]
            plain = not (base[0].categorical or square[0].categorical)
            if plain and _is_square(square[0].node, base[0].node):
                return pair if self.fit.solution.kept[0, pair].all() else None
        return None

    def _curve(self, at: int, linear: int, square: int) -> Effect:
        fit, tally = self.fit, self.sample.tally
        (x,) = fit.design.columns[linear].term
        b1, b2 = fit.solution.coefficients[0, [linear, square]].tolist()
        turn = -b1 / (2 * b2) if b2 else math.nan
        if at == square:
            low, high = tally.low[x.slot], tally.high[x.slot]
            sentence = (
                f"Each unit of {x.name} is associated with a change of "
                f"{self._stated([2 * v for v in self._coefficient(at)])} in the slope on {x.name}. "
                f"The turning point, a {'peak' if b2 < 0 else 'trough'}, is at {x.name} = "
                f"{figure(turn)}, {'inside' if low <= turn <= high else 'outside'} the data "
                f"({figure(low)} to {figure(high)})."
            )
            return Effect(sentence=sentence, percent=None, turning_point=turn)
        mean, weights = fit.spread.means[0, linear], np.zeros((1, 1, fit.design.shape[1]))
        step = self._step(x, [])
        weights[0, 0, [linear, square]] = 1, 2 * mean + step.size  # f(x + s) − f(x), over s
        found = fit.combinations(weights)
        words, _ = self._change(
            (found.estimate.item(), found.ci_low.item(), found.ci_high.item()), step
        )
        sentence = (
            f"{x.name} enters with its square, so its slope varies. From its mean of "
            f"{figure(mean)}, {step.words[0].lower()}{step.words[1:]} is associated with {words}."
        )
        return Effect(sentence=sentence, percent=None, turning_point=turn)


def _is_square(node: Node, base: Node) -> bool:
    return node.key in (("^", "", base.key, ("number", "2")), ("*", "", base.key, base.key))
