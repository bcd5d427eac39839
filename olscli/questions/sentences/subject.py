"""What all the sentences need to know about a fit."""

from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor, Term
from olscli.formula.variables import cells_in
from olscli.questions.averages import Averages
from olscli.questions.sentences.wording import Interval, Outcome, Step, step_in
from olscli.reading.values.kinds import Kind
from olscli.results.fit import Summary
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, add_by
from olscli.stats.inference import Estimates


class Subject:
    """A fit without groups, whose spec asked for `variables`."""

    def __init__(self, fit: Fit, sample: Sample, summary: Summary) -> None:
        self.fit, self.sample, self.summary = fit, sample, summary
        self.averages, y = Averages(fit, sample), fit.model.y
        self.y = Outcome(y.node, self.averages.is_binary(y.slot), summary.level)
        self.position = {column.term: at for at, column in enumerate(fit.design.columns[:-1])}
        self._cells = {
            factor: {cell.key for cell in cells_in(form)}
            for factor, form in self.averages.forms.items()
        }
        self._terms: dict[object, list[Term]] = {}
        for term in fit.model.terms:
            for cell in self.cells(term):
                self._terms.setdefault(cell, []).append(term)
        self._tables: dict[Factor, list[Floats]] = {}

    def cells(self, term: Term) -> set[object]:
        """The columns and lags that it is made of."""
        return set[object]().union(*(self._cells[factor] for factor in term))

    def related(self, term: Term) -> list[Term]:
        """The other terms that cannot stay fixed while it moves."""
        found = {other for cell in self.cells(term) for other in self._terms[cell]} - {term}
        return sorted(found, key=self.position.__getitem__)

    def coefficient(self, at: int) -> Interval:
        found = self.summary.coefficients[self.fit.design.names[at]]
        return found.estimate, found.ci_low, found.ci_high

    def labels(self, factor: Factor, levels: dict[int, int]) -> list[str]:
        """The level that a column is for, and its reference; none for a number."""
        if factor.categorical:
            names = self.fit.design.labels[factor.slot]
            return [names[levels[factor.slot]], self.start(factor)]
        return ["1", "0"] * self.averages.is_binary(factor.slot)

    def start(self, factor: Factor) -> str:
        """Where the factor's columns are all zero."""
        if not factor.categorical:
            return "0"
        return self.fit.design.labels[factor.slot][self.fit.references[factor.slot][0]]

    def step(self, factor: Factor, levels: dict[int, int]) -> Step:
        if labels := self.labels(factor, levels):
            return Step(f"having {factor.name} = {labels[0]} rather than {labels[1]}")
        return step_in(factor.node, self.sample.plan.kind(factor.node) == Kind.DATE)

    def by_level(self, factor: Factor) -> list[Floats]:
        """The rows, their weight and the weighted sum of y, in each level or at 0 and 1."""
        y = self.fit.model.y.slot

        def add(totals: list[Floats], block: Block) -> None:
            source = block.codes if factor.categorical else block.values
            at = source[factor.slot].astype(int)
            weights = 1.0 if block.weights is None else block.weights
            each = 1.0 if block.counts is None else block.counts, weights, weights * block.values[y]
            for total, values in zip(totals, each, strict=True):
                add_by(total, at, values, len(at))

        if factor not in self._tables:
            size = len(self.fit.design.labels[factor.slot]) if factor.categorical else 2
            self._tables[factor] = self.sample.blocks.totals([(size,)] * 3, add)
        return self._tables[factor]


def interval_of(found: Estimates, at: int = 0) -> Interval:
    return float(found.estimate[0, at]), float(found.ci_low[0, at]), float(found.ci_high[0, at])
