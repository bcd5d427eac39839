"""`did`: Sun and Abraham's estimator, beside the plain two-way one.

Each cohort has its own effect in each period but the one before its treatment. Their averages,
weighted by the rows behind them, never use an earlier cohort as a control for a later one.
"""

import math
from collections.abc import Callable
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
from olscli.phrases import counted, listed
from olscli.questions.account import accounts, estimate_records
from olscli.questions.cohorts import ALWAYS, NEVER, Timeline, timeline
from olscli.results import Estimate, Note
from olscli.results.did import EventStudy, PreTrend, Units
from olscli.results.fit import Failure
from olscli.sampling.blocks import Block
from olscli.sampling.labels import Levels
from olscli.sampling.sample import Sample
from olscli.stats import inference
from olscli.stats.arrays import Floats, Ints, Mask, ratio


class Grid(NamedTuple):
    """The cells that rows fall into: a row of them for each cohort, and a column for each time."""

    cohorts: Ints  # in order, from NEVER and ALWAYS
    periods: Ints
    cell: Callable[[Block], Ints]  # of each row, as a flat index

    @property
    def since(self) -> Ints:
        """Periods since treatment."""
        return self.periods - self.cohorts[:, None]

    def totals(self, sample: Sample) -> tuple[Floats, Floats]:
        """The rows in each cell, and their weight."""

        def add(totals: list[Floats], block: Block) -> None:
            cell = self.cell(block)
            for total, values in zip(totals, (block.counts, block.weights), strict=True):
                total += np.bincount(cell, values, total.size).reshape(total.shape)

        rows, weights = sample.blocks.totals([self.since.shape] * 2, add)
        return rows, weights


def did(model: Model, sample: Sample, window: tuple[float, float], by_cohort: bool) -> EventStudy:
    """The model has the controls as its terms, and the unit and time among its effects."""
    (unit, *_), (treatment,) = model.absorb.values(), model.spec.watched
    line, starts = timeline(sample, sample.levels[unit].size, treatment, by_cohort)
    cohorts = np.union1d(line.cohorts, [NEVER, ALWAYS])
    if len(cohorts) * len(line.times) > limits.CELLS:
        raise _too_many((len(cohorts) - 2) * len(line.times))
    own_cohort = np.searchsorted(cohorts, line.cohorts)
    grid = _grid(model, sample, line, cohorts, own_cohort)
    names = {c: line.name(starts[line.cohorts == c].max()) for c in cohorts[2:].tolist()}

    rows, weights = grid.totals(sample)
    control, kept = _comparable(grid, rows > 0, treatment)
    treated = (cohorts > ALWAYS) & (np.arange(len(cohorts)) != control)
    if not (rows * kept * (grid.since >= 0))[treated].any():
        raise DataError("No treated row has an untreated one at the same time to be compared with.")
    own = sample
    if rows[~kept].any():
        blocks = sample.blocks.flat_map(lambda block: block.kept(kept.flat[grid.cell(block)]))
        own = with_no_singletons(recounted(sample, blocks), [*model.absorb.values()])
        weights = grid.totals(own)[1]
    cells = (weights > 0) & treated[:, None] & (grid.since != -1)
    since = grid.since[cells]
    if len(since) >= limits.TERMS:
        raise _too_many(len(since))
    fit, columns = _with_dummies(model, own, grid, np.cumsum(cells).reshape(cells.shape) * cells)
    if not (fit.solution.kept[0, columns].all() and (since >= 0).any()):
        raise DataError(
            "Some cohort's effects cannot be told apart from the fixed effects: it needs controls "
            "in each of its periods, within any --absorb, and units seen both before and after."
        )

    events = np.unique(since)
    shares = np.vstack([since >= 0, since == events[:, None]]) * weights[cells]
    averages = np.zeros((len(shares), fit.design.shape[1]))
    averages[:, columns] = ratio(shares, shares.sum(axis=1, keepdims=True))
    att, *each = estimate_records(fit.combinations(averages[None]))
    before = [False, *(t < 0 and not math.isnan(e.p) for t, e in zip(events, each, strict=True))]

    ((_, account),) = accounts(fit, own)
    assert not isinstance(account, Failure)
    always = (cohorts >= ALWAYS) & ~(rows * (grid.since < 0)).any(axis=1)
    account["rows_dropped"] |= {
        "always_treated": int(rows[always].sum()),
        "no_comparison": int(rows[~always][~kept[~always]].sum()),
    }
    seen, used = (
        np.bincount(own_cohort[s.keys[unit].present], minlength=len(cohorts)) for s in (sample, own)
    )
    lost = [names[c] for c in cohorts[treated & ~always & (seen > 0) & (used == 0)].tolist()]
    lone = fit.covariance.lone
    single = cohorts[np.nonzero(cells)[0][[] if lone is None else lone[0, columns]]]
    account["notes"] = [note for note in account["notes"] if note.code != "no_std_error"]
    account["notes"] += _notes(lost, [names[c] for c in np.unique(single).tolist()])
    account["step"] = line.step.words
    terms = dict(zip(fit.design.names, estimate_records(fit.coefficients()), strict=True))
    controls = np.flatnonzero(fit.used[0, :-1])[len(columns) :].tolist()
    return EventStudy(
        **account,
        unit=str(model.spec.unit),
        treatment=treatment,
        att=att,
        two_way=_two_way(model, sample, grid),
        events={
            str(t): e for t, e in zip(events, each, strict=True) if window[0] <= t <= window[1]
        },
        pre_trend=_pre_trend(fit, averages[before]),
        units=Units(int(used[treated].sum()), int(used[0]), int(seen[always].sum())),
        cohorts={
            names[c]: n
            for c, n in zip(cohorts.tolist(), used.tolist(), strict=True)
            if c > ALWAYS and n
        },
        control_cohort=names.get(int(cohorts[control])),
        controls={fit.design.names[at]: terms[fit.design.names[at]] for at in controls} or None,
        absorbed={name: int(n[0]) for name, n in fit.absorbed.items()},
    )


def _grid(model: Model, sample: Sample, line: Timeline, cohorts: Ints, own_cohort: Ints) -> Grid:
    (unit, time, *_), number = model.absorb.values(), model.time or 0

    def add(times: Floats, block: Block) -> None:
        times[block.codes[time]] = block.values[number]

    # Every pass needs the cells, and tables of the levels are far quicker than a search.
    size = sample.levels[time].size
    times = sample.blocks.fold(lambda: np.full(size, np.nan), add, lambda a, b: np.fmax(a, b))
    across = np.searchsorted(line.times, times).astype(np.int32)
    down = (own_cohort * len(line.times)).astype(np.int32)
    periods = line.step.periods(line.times)
    return Grid(cohorts, periods, lambda b: down.take(b.codes[unit]) + across.take(b.codes[time]))


def _comparable(grid: Grid, seen: Mask, treatment: str) -> tuple[int, Mask]:
    """The control cohort, and the cells to keep: its times, in cohorts that have a reference."""
    present = np.flatnonzero(seen.any(axis=1))
    if not (present > 1).any():
        raise DataError(
            f"By {treatment}, no unit goes from untreated to treated within the data's times, so "
            "there is no effect to estimate."
        )
    control = 0 if seen[0].any() else int(present[-1])
    times = seen[control] & ((grid.since[control] < 0) | (control == 0))
    referred = (seen & times & (grid.since == -1)).any(axis=1) & (grid.cohorts > ALWAYS)
    referred[control] = True
    return control, referred[:, None] & times


def _with_dummies(model: Model, sample: Sample, grid: Grid, codes: Ints) -> tuple[Fit, Ints]:
    """The fit with a dummy for each code above 0 among the cells, and the dummies' columns."""
    size, slot, flat = int(codes.max()) + 1, len(sample.levels), codes.ravel().astype(np.int32)
    numbers = pl.int_range(size, eager=True)
    sample = sample._replace(
        blocks=sample.blocks.map(lambda b: b._replace(codes=[*b.codes, flat.take(grid.cell(b))])),
        levels=[*sample.levels, Levels(pl.DataFrame({"label": numbers}), [numbers], [None])],
    )
    # First, so that a control which repeats them is the one to go.
    dummies = (Factor(column("treatment"), slot, True, True),)
    return estimate(model._replace(terms=[dummies, *model.terms]), sample), np.arange(2, size + 1)


def _two_way(model: Model, sample: Sample, grid: Grid) -> Estimate:
    treated = (grid.cohorts[:, None] >= ALWAYS) & (grid.since >= 0)
    fit, (at,) = _with_dummies(model, sample, grid, treated.astype(int))
    return estimate_records(fit.coefficients())[at]


def _pre_trend(fit: Fit, weights: Floats) -> PreTrend:
    if not len(weights):
        return PreTrend(math.nan, math.nan, 0)
    f, p, *_ = inference.linear_test(fit.solution, fit.covariance, weights, np.zeros(len(weights)))
    return PreTrend(float(f[0]), float(p[0]), len(weights))


def _notes(lost: list[str], single: list[str]) -> list[Note]:
    messages = {
        "no_reference": lost
        and f"Left out the cohort of {listed(lost)}: it has no rows, or no controls, in the period "
        "before its treatment.",
        "single_cluster": single
        and f"In some periods the cohort of {listed(single)} is a single cluster, whose own noise "
        "cannot be measured. The errors leave it out, and are n/a where nothing else is left.",
    }
    return [Note(code, message) for code, message in messages.items() if isinstance(message, str)]


def _too_many(cells: int) -> DataError:
    return DataError(
        f"The cohorts and periods make {counted(cells, 'effect')}, past the limit of "
        f"{limits.TERMS:,} terms. Use coarser periods, or fewer with --where."
    )
