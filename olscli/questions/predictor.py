"""A fitted model applied to rows that it may not have seen."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from olscli.estimation.fit import Fit
from olscli.formula.terms import LOG_UNITS, term_name
from olscli.phrases import listed, quoted
from olscli.questions.identified import Relations
from olscli.questions.points import extrapolation
from olscli.questions.summary import summary_of
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.labels import shown
from olscli.sampling.plan import Plan
from olscli.sampling.sample import Sample
from olscli.sampling.selection import Selection, Tally
from olscli.stats.arrays import Floats, Ints, Mask, ratio, sandwich, times
from olscli.stats.distributions import t_critical

INTERVALS = ["ci_low", "ci_high", "pi_low", "pi_high"]


def smearing(fit: Fit, sample: Sample) -> float:
    """Duan's mean of exp(û), which takes a logged y's median to its mean."""
    equation, unit = fit.equation, LOG_UNITS[fit.model.y.node.op]
    total = fit.equation.weighted_sum(
        sample.blocks, lambda block: np.exp(unit * equation.residuals(block))
    )
    return total / float(fit.spread.weight[0])


class Doubt(NamedTuple):
    """Rows that get no prediction, for one reason."""

    code: str  # unseen or unidentified
    rows: Mask
    reason: Callable[[int], str]  # of a row, by its index


class Predictor:
    def __init__(self, fit: Fit, sample: Sample) -> None:
        self.fit, self.sample, self.notes = fit, sample, list(summary_of(fit, sample).notes)
        self.plan, self.levels, self.relations = sample.plan, sample.levels, Relations(fit)
        self.log_unit = LOG_UNITS.get(fit.model.y.node.op)
        self.smearing = smearing(fit, sample) if self.log_unit else 1.0
        if names := listed(map(term_name, fit.model.endogenous)):
            message = f"this is y if {names} were set, not the best guess from seeing it."
            self.notes.append(Note("structural", f"With instruments, {message}"))
        # The levels that have a coefficient or an effect, for each key that a prediction needs.
        self.known = {
            f.slot: fit.counts.levels[f.slot][0] > 0 for f in fit.model.factors if f.categorical
        }
        for key in fit.model.absorb.values():
            self.known[key] = sample.keys[key].present

    def plan_for(self, has_weights: bool, given: bool = False) -> Plan:
        """Read only what a prediction needs, but keep every variable in its place."""
        numbers = {f.slot for f in self.fit.model.factors if not f.categorical}
        return self.plan.restricted(numbers, set(self.known), has_weights, given)

    def coded(self, selection: Selection, new: bool = True) -> tuple[Block, list[Doubt]]:
        """The block with its codes, and the rows that the fit cannot speak for."""
        codes = [np.zeros(len(selection.block.ids), np.int32)] * len(self.levels)
        doubts = []
        for key, known in self.known.items():
            found = self.levels[key].find(selection.labels[key])
            reason = partial(self._unseen, key, selection.labels[key])
            doubts.append(Doubt("unseen", (found < 0) | ~known[found], reason))
            codes[key] = np.maximum(found, 0)
        block = selection.block._replace(codes=codes)
        if len(block.ids) and (new or self.fit.absorbed):
            doubts += self._unidentified(block, new)
        return block, [doubt for doubt in doubts if doubt.rows.any()]

    def _unseen(self, key: int, labels: Any, row: int) -> str:
        seen = compress(self.levels[key].names(), self.known[key].tolist())
        return (
            f"the model never saw {quoted(shown(str(labels[row])))} in {self.plan.keys[key].name}, "
            f"so it has no estimate for it. It knows {listed(seen)}."
        )

    def _unidentified(self, block: Block, new: bool) -> Iterator[Doubt]:
        equation, names = self.fit.equation, self.fit.design.names
        if equation.effects:
            reason = (
                f"no rows connect these levels of {listed(self.fit.absorbed)}, so the data cannot "
                "tell the sum of their effects."
            )
            yield Doubt("unidentified", ~equation.effects.identifies(block), lambda _: reason)
        if new and self.relations.columns:
            parts = map(equation.rows, block.split(len(names)))
            broken = np.concatenate([self.relations.broken_in(rows) for rows in parts])
            for relation, rows in enumerate(broken.T):
                yield Doubt("unidentified", rows, partial(self._broken, relation))

    def _broken(self, relation: int, row: int) -> str:
        names, column = self.fit.design.names, self.relations.columns[relation]
        parts = self.relations.parts[0, relation]
        others = [
            names[at] for at in np.flatnonzero(parts > 1e-7 * parts.max()) if 0 < at != column
        ]
        ties = listed([*others, *self.fit.absorbed])
        how = f"follows exactly from {ties}" if ties else "never changes"
        return (
            f"in the data, {names[column]} {how}. These values break that pattern, so the "
            "data cannot tell y for them."
        )

    def columns(self, block: Block, intervals: bool) -> dict[str, Floats]:
        """On the model's scale, `fitted` and `residual`; the rest in y's own units."""
        fit = self.fit
        residual = fit.equation.residuals(block)
        fitted = block.values[fit.model.y.slot] - residual
        found = {"fitted": fitted, "residual": residual}
        if intervals:
            of_mean, df = self._variances(block)
            weights = 1 if block.weights is None else block.weights
            weights = weights if block.counts is None else weights / block.counts
            error, t = (
                ratio(fit.solution.ssr, fit.df) / weights,
                t_critical(fit.model.spec.level, df),
            )
            for kind, variance in (("ci", of_mean), ("pi", of_mean + error)):
                margin = t * np.sqrt(variance)
                found |= {f"{kind}_low": fitted - margin, f"{kind}_high": fitted + margin}
        if not self.log_unit:
            return found
        with np.errstate(over="ignore"):
            median = np.exp(self.log_unit * fitted)
            for name in INTERVALS * intervals:
                found[name] = np.exp(self.log_unit * found[name]) * (
                    self.smearing if "ci" in name else 1
                )
            return found | {"prediction": median * self.smearing, "median": median}

    @cached_property
    def _forms(self) -> tuple[Floats, list[Floats]]:
        """From an anchored row to whitened coefficients; and x'Vx and its floor, as matrices."""
        solution, covariance = self.fit.solution, self.fit.covariance
        basis = solution.whitener
        if self.fit.model.instruments:  # Its whitener gives the fitted x, and not the real one.
            basis = solution.root.copy()
            basis[:, :, 0] += times(solution.root, solution.anchor)
        least = covariance.before_repair
        floor = 0 if covariance.floor is None else covariance.floor[0] * np.eye(basis.shape[1])
        return basis, [sandwich(basis.mT, m) for m in (covariance.middle, least - floor)]

    def _variances(self, block: Block) -> tuple[Floats, Floats | Ints]:
        """Of each row's fitted value, with its degrees of freedom."""
        covariance, (basis, forms) = self.fit.covariance, self._forms
        if self.fit.absorbed:
            return np.full(len(block.ids), np.nan), covariance.df
        rows = self.fit.equation.rows(block)
        if rows.sparse and not (self.fit.solution.delicate or covariance.own_df):
            variances, spare = map(rows.quadratic, forms)  # with no dummies spelt out
            return np.where(spare < 0, np.nan, np.maximum(variances, 0)), covariance.df
        white = np.asarray(rows.transformed(basis).dense).T[None]
        df = covariance.own_df(white)[0] if covariance.own_df else covariance.df
        return covariance.of_combinations(white)[0], df

    def sized(self, block: Block, intervals: bool) -> list[Block]:
        """Pieces that `columns` can take."""
        fit = self.fit
        dense = fit.absorbed or (intervals and (fit.solution.delicate or fit.covariance.own_df))
        return block.split(fit.design.shape[1] if dense else len(fit.model.terms) + 2)

    def note_extrapolation(self, tally: Tally) -> None:
        fitted, named = self.sample.tally, set[str]()
        for f in (f for f in self.fit.model.factors if not f.categorical):
            low, high = fitted.low[f.slot], fitted.high[f.slot]
            if (tally.low[f.slot] < low or tally.high[f.slot] > high) and not named >= {
                *f.node.columns
            }:
                named |= {*f.node.columns}
                self.notes.append(extrapolation(f.name, low, high))

    def note_intervals(self, has_weights: bool) -> None:
        spec = self.fit.model.spec
        if self.fit.absorbed:
            message = "There are no intervals, because fixed effects have no standard errors."
        elif spec.weights and not has_weights:
            message = f"Prediction intervals are for a row whose {spec.weights} is 1."
        elif self.fit.errors.name != "classical":
            message = (
                "Prediction intervals assume one error variance for all rows, whatever --se is."
            )
        else:
            return
        self.notes.append(Note(code="intervals", message=message))
