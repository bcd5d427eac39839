"""A panel's rows by cohort and time, and which of those cells can be compared with controls."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.model import Model
from olscli.phrases import counted
from olscli.questions.cohorts import ALWAYS, NEVER, Timeline
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints, Mask


class Grid(NamedTuple):
    """The cells that rows fall into: a row of them for each cohort, and a column for each time."""

    cohorts: Ints  # in order, from NEVER and ALWAYS
    periods: Ints
    of_unit: Ints  # each unit's place among the cohorts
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

    def units(self, present: Mask) -> Ints:
        """How many of these units each cohort has."""
        return np.bincount(self.of_unit[present], minlength=len(self.cohorts))


def grid_of(model: Model, sample: Sample, line: Timeline) -> tuple[Grid, Floats, Floats]:
    """With its totals. A cohort that is never seen treated in the rows used is a control."""
    grid = _grid(model, sample, line)
    rows, weights = grid.totals(sample)
    unseen = (rows.sum(axis=1) > 0) & ((rows * (grid.since >= 0)).sum(axis=1) == 0)
    if unseen.any():
        cohorts = np.where(unseen[grid.of_unit], NEVER, line.cohorts)
        return grid_of(model, sample, line._replace(cohorts=cohorts))
    return grid, rows, weights


def _grid(model: Model, sample: Sample, line: Timeline) -> Grid:
    (unit, time, *_), number = model.absorb.values(), model.time or 0
    cohorts = np.union1d(line.cohorts, [NEVER, ALWAYS])
    if len(cohorts) * len(line.times) > limits.CELLS:
        raise too_many((len(cohorts) - 2) * len(line.times))

    def add(times: Floats, block: Block) -> None:
        times[block.codes[time]] = block.values[number]

    # Every pass needs the cells, and tables of the levels are far quicker than a search.
    size, of_unit = sample.levels[time].size, np.searchsorted(cohorts, line.cohorts)
    times = sample.blocks.fold(lambda: np.full(size, np.nan), add, lambda a, b: np.fmax(a, b))
    across = np.searchsorted(line.times, times).astype(np.int32)
    down = (of_unit * len(line.times)).astype(np.int32)
    return Grid(
        cohorts,
        line.step.periods(line.times),
        of_unit,
        lambda block: down.take(block.codes[unit]) + across.take(block.codes[time]),
    )


class Comparison(NamedTuple):
    control: int  # a place among the cohorts
    treated: Mask  # cohorts
    always: Mask  # cohorts with no untreated row
    kept: Mask  # cells: the control's times, in cohorts that have a reference
    advice: str  # if a reference period is missing because the times are uneven


def comparison_of(grid: Grid, seen: Mask, treatment: str) -> Comparison:
    since, places = grid.since, np.arange(len(grid.cohorts))
    always = (grid.cohorts >= ALWAYS) & ~(seen & (since < 0)).any(axis=1)
    switching = places[(grid.cohorts > ALWAYS) & ~always]
    if not len(switching):
        raise DataError(
            f"By {treatment}, no unit goes from untreated to treated within the rows used, so "
            "there is no effect to estimate. If it marks the treated group, say when treatment is "
            "on, as in --treatment 'group * post'."
        )
    control = 0 if seen[0].any() else int(switching[-1])
    times = seen[control] & ((since[control] < 0) | (control == 0))
    treated = (grid.cohorts > ALWAYS) & (places != control)
    referred = (seen & times & (since == -1)).any(axis=1) & treated
    kept = (referred | (places == control))[:, None] & times
    uneven = not (since[switching] == -1).any(axis=1).all()
    advice = " If the times are unevenly spaced, add --step observed." * uneven
    if not (seen & kept & (since >= 0))[treated].any():
        raise DataError(
            "No treated row has an untreated one at the same time to be compared with, both then "
            f"and in the period before its treatment.{advice}"
        )
    return Comparison(control, treated, always, kept, advice)


def too_many(cells: int) -> DataError:
    return DataError(
        f"The cohorts and periods make {counted(cells, 'effect')}, past the limit of "
        f"{limits.TERMS:,} terms. Use coarser periods, or fewer with --where."
    )
