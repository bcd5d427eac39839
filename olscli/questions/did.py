"""`did`: Sun and Abraham's estimator, beside the plain two-way one.

Each cohort has its own effect in each period but the one before its treatment. Their averages,
weighted by the rows behind them, never use an earlier cohort as a control for a later one.
"""

import math
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor, Model
from olscli.estimation.samples import recounted, with_no_singletons
from olscli.formula.syntax import column
from olscli.phrases import listed
from olscli.questions.account import accounts, estimate_records
from olscli.questions.cohort_grid import Comparison, Grid, comparison_of, grid_of, too_many
from olscli.questions.cohorts import ALWAYS, Timeline, timeline
from olscli.results import Estimate, Note
from olscli.results.did import EventStudy, PreTrend, Units
from olscli.results.fit import Failure
from olscli.sampling.labels import Levels
from olscli.sampling.sample import Sample
from olscli.stats import inference
from olscli.stats.arrays import Floats, Ints, Mask, ratio


class _Effects(NamedTuple):
    """The fit with an effect for each of some cells."""

    fit: Fit
    sample: Sample
    columns: Ints  # of the effects, in the fit
    cohorts: Ints  # of each effect, as are the next two
    since: Ints
    weights: Floats

    def averages(self, chosen: Mask) -> Floats:
        """For each row of choices: the combination of coefficients that is their weighted mean."""
        shares = chosen * self.weights
        found = np.zeros((len(shares), self.fit.design.shape[1]))
        found[:, self.columns] = ratio(shares, shares.sum(axis=1, keepdims=True))
        return found

    def estimates(self, chosen: Mask) -> list[Estimate]:
        return estimate_records(self.fit.combinations(self.averages(chosen)[None]))


def did(model: Model, sample: Sample, window: tuple[float, float]) -> EventStudy:
    """The model has the controls as its terms, and the unit and time among its effects."""
    assert model.spec.adoption
    (unit, *_), treatment = model.absorb.values(), model.spec.adoption.column
    line = timeline(sample, sample.levels[unit].size, model.spec.adoption)
    grid, rows, weights = grid_of(model, sample, line)
    control, treated, always, kept, advice = comparison = comparison_of(grid, rows > 0, treatment)
    effects = _effects(model, sample, grid, comparison, weights)
    events = {int(t): effects.since == t for t in np.unique(effects.since)}
    att, *each = effects.estimates(np.array([effects.since >= 0, *events.values()]))
    found = dict(zip(events, each, strict=True))
    seen, used = (grid.units(some.keys[unit].present) for some in (sample, effects.sample))

    ((_, account),) = accounts(effects.fit, effects.sample)
    assert not isinstance(account, Failure)
    account["rows_dropped"] |= {
        "always_treated": int(rows[always].sum()),
        "no_comparison": int((rows * ~kept)[~always].sum()),
    }
    lost = grid.cohorts[treated & ~always & (seen > 0) & (used == 0)]
    account["notes"] = _notes(account["notes"], effects, line, lost, advice)
    account["step"] = line.step.words
    shown = {str(t): effect for t, effect in found.items() if window[0] <= t <= window[1]}
    if not shown:
        raise DataError(
            f"--window shows nothing: the periods run from {min(found)} to {max(found)}."
        )
    before = [events[t] for t, effect in found.items() if t < 0 and not math.isnan(effect.p)]
    sizes = zip(grid.cohorts.tolist(), used.tolist(), strict=True)
    return EventStudy(
        **account,
        unit=str(model.spec.unit),
        treatment=treatment,
        att=att,
        two_way=_two_way(model, sample, grid),
        events=shown,
        pre_trend=_pre_trend(effects, before),
        units=Units(int(used[treated].sum()), int(used[0]), int(seen[always].sum())),
        cohorts={line.names[cohort]: n for cohort, n in sizes if cohort > ALWAYS and n},
        control_cohort=line.names.get(int(grid.cohorts[control])),
        controls=_controls(effects) or None,
        absorbed={name: int(n[0]) for name, n in effects.fit.absorbed.items()},
    )


def _effects(
    model: Model, sample: Sample, grid: Grid, comparison: Comparison, weights: Floats
) -> _Effects:
    if weights[~comparison.kept].any():
        kept = comparison.kept.ravel()
        blocks = sample.blocks.flat_map(lambda block: block.kept(kept.take(grid.cell(block))))
        sample = with_no_singletons(recounted(sample, blocks), [*model.absorb.values()])
        weights = grid.totals(sample)[1]
    cells = (weights > 0) & comparison.treated[:, None] & (grid.since != -1)
    since = grid.since[cells]
    if len(since) >= limits.TERMS:
        raise too_many(len(since))
    fit, columns = _with_dummies(model, sample, grid, np.cumsum(cells).reshape(cells.shape) * cells)
    if not (fit.solution.kept[0, columns].all() and (since >= 0).any()):
        raise DataError(
            "Some cohort's effects cannot be told apart from the fixed effects: it needs controls "
            "in each of its periods, within any --absorb, and units seen both before and after."
        )
    return _Effects(fit, sample, columns, grid.cohorts[np.nonzero(cells)[0]], since, weights[cells])


def _with_dummies(model: Model, sample: Sample, grid: Grid, codes: Ints) -> tuple[Fit, Ints]:
    """The fit with a dummy for each code above 0 among the cells, and the dummies' columns."""
    size, slot, flat = int(codes.max()) + 1, len(sample.levels), codes.ravel().astype(np.int32)
    numbers = pl.int_range(size, eager=True)
    sample = sample._replace(
        blocks=sample.blocks.map(lambda b: b._replace(codes=[*b.codes, flat.take(grid.cell(b))])),
        levels=[*sample.levels, Levels(pl.DataFrame({"label": numbers}), [numbers], [None])],
    )
    # First, so that a control which repeats them is the one to go.
    dummies = (Factor(column("_cell"), slot, True, True),)
    return estimate(model._replace(terms=[dummies, *model.terms]), sample), np.arange(2, size + 1)


def _two_way(model: Model, sample: Sample, grid: Grid) -> Estimate:
    treated = (grid.cohorts[:, None] >= ALWAYS) & (grid.since >= 0)
    fit, (at,) = _with_dummies(model, sample, grid, treated.astype(int))
    return estimate_records(fit.coefficients())[at]


def _controls(effects: _Effects) -> dict[str, Estimate]:
    fit, estimates = effects.fit, estimate_records(effects.fit.coefficients())
    columns = np.flatnonzero(fit.used[0, :-1])[len(effects.columns) :].tolist()
    return {fit.design.names[at]: estimates[at] for at in columns}


def _pre_trend(effects: _Effects, before: list[Mask]) -> PreTrend:
    if not before:
        return PreTrend(math.nan, math.nan, 0)
    fit, weights = effects.fit, effects.averages(np.array(before))
    f, p, *_ = inference.linear_test(fit.solution, fit.covariance, weights, np.zeros(len(before)))
    return PreTrend(float(f[0]), float(p[0]), len(before))


def _notes(
    of_fit: list[Note], effects: _Effects, line: Timeline, lost: Ints, advice: str
) -> list[Note]:
    """In terms of cohorts, since the user never sees the dummies that the fit's own notes name."""

    def named(cohorts: Ints) -> str:
        return listed(line.names[cohort] for cohort in np.unique(cohorts).tolist())

    notes = [
        Note(note.code, re.sub(r"with '_cell\[.*", "with the treatment.", note.message))
        for note in of_fit
        if note.code != "no_std_error"
    ]
    if len(lost):
        message = (
            f"Left out the cohort of {named(lost)}: it has no rows, or no controls, in the period "
            f"before its treatment.{advice}"
        )
        notes.append(Note("no_reference", message))
    lone = effects.fit.covariance.lone
    if lone is not None and len(single := effects.cohorts[lone[0, effects.columns]]):
        message = (
            f"In some periods the cohort of {named(single)} is a single cluster, whose own noise "
            "cannot be measured. The errors leave it out, and are n/a where nothing else is left."
        )
        notes.append(Note("single_cluster", message))
    return notes
