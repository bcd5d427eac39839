"""A fitted model applied to rows that it may not have seen."""

import numpy as np

from olscli.errors import DataError
from olscli.estimation.fit import Fit
from olscli.formula.terms import LOG_UNITS
from olscli.phrases import figure, listed, quoted
from olscli.questions.summary import summary_of
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.plan import Plan
from olscli.sampling.sample import Sample
from olscli.sampling.selection import Selection, Tally
from olscli.stats.arrays import Floats, Mask
from olscli.stats.distributions import t_critical

INTERVALS = ["ci_low", "ci_high", "pi_low", "pi_high"]


def smearing(fit: Fit, sample: Sample) -> float:
    """Duan's mean of exp(û), which takes a logged y's median to its mean."""
    equation, unit = fit.equation, LOG_UNITS[fit.model.y.node.op]
    total = fit.equation.weighted_sum(
        sample.blocks, lambda block: np.exp(unit * equation.residuals(block))
    )
    return total / float(fit.spread.weight[0])


class Predictor:
    def __init__(self, fit: Fit, sample: Sample) -> None:
        self.fit, self.sample, self.notes = fit, sample, list(summary_of(fit, sample).notes)
        self.plan, self.levels = sample.plan, sample.levels
        self.log_unit = LOG_UNITS.get(fit.model.y.node.op)
        self.smearing = smearing(fit, sample) if self.log_unit else 1.0
        self.t = float(t_critical(fit.model.spec.level, fit.covariance.df)[0])
        # The levels that have a coefficient or an effect, for each key that a prediction needs.
        self.known = {key: counts[0] > 0 for key, counts in fit.counts.levels.items()}
        for key in fit.model.absorb.values():
            self.known[key] = sample.keys[key].present

    def plan_for(self, has_weights: bool) -> Plan:
        """Read only what a prediction needs, but keep every variable in its place."""
        model = self.fit.model
        numbers = {f.slot for f in model.factors if not f.categorical}
        return self.plan.restricted(numbers, set(self.known), has_weights)

    def coded(self, selection: Selection) -> tuple[Block, dict[int, Mask]]:
        """The block with its codes, and for each key the rows whose label the model lacks."""
        codes = [np.zeros(len(selection.block.ids), np.int32)] * len(self.levels)
        unseen = {}
        for key, known in self.known.items():
            found = self.levels[key].find(selection.labels[key])
            unseen[key] = (found < 0) | ~known[found]
            codes[key] = np.maximum(found, 0)
        return selection.block._replace(codes=codes), unseen

    def unseen_error(self, selection: Selection, key: int, rows: Mask, place: str) -> DataError:
        label = selection.labels[key][int(rows.argmax())]
        seen = [
            name for name, ok in zip(self.levels[key].names(), self.known[key], strict=True) if ok
        ]
        return DataError(
            f"{place}: the model never saw {quoted(label)} in {self.plan.keys[key].name}, so it "
            f"has no estimate for it. It knows {listed(seen)}."
        )

    def columns(self, block: Block, intervals: bool) -> dict[str, Floats]:
        """On the model's scale, `fitted` and `residual`; the rest in y's own units."""
        solution, covariance = self.fit.solution, self.fit.covariance
        rows = self.fit.equation.rows(block)
        residual = rows.dot(solution.residual)
        fitted = block.values[self.fit.model.y.slot] - residual
        found = {"fitted": fitted, "residual": residual}
        if intervals:
            white = np.asarray(rows.transformed(solution.whitener).dense).T
            of_mean = covariance.of_combinations(white[None])[0] + (
                np.nan if self.fit.absorbed else 0
            )
            error = (
                solution.ssr[0]
                / (self.fit.df[0] or np.nan)
                / (1 if block.weights is None else block.weights)
            )
            for kind, variance in (("ci", of_mean), ("pi", of_mean + error)):
                margin = self.t * np.sqrt(variance)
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

    def note_extrapolation(self, tally: Tally) -> None:
        fitted, named = self.sample.tally, set[str]()
        for f in (f for f in self.fit.model.factors if not f.categorical):
            low, high = fitted.low[f.slot], fitted.high[f.slot]
            if (tally.low[f.slot] < low or tally.high[f.slot] > high) and not named >= {
                *f.node.columns
            }:
                named |= {*f.node.columns}
                message = (
                    f"This extrapolates: in the data, {f.name} runs from {figure(low)} to "
                    f"{figure(high)}."
                )
                self.notes.append(Note(code="extrapolation", message=message))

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
