"""Errors that may be correlated across all units, and over time."""

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.effects import check_room
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.phrases import counted
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.spec import Spec
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Ints
from olscli.stats.crossing import Crossing
from olscli.stats.rows import Rows
from olscli.stats.serial import bartlett_meat
from olscli.stats.stream import Stream

FEW_PERIODS = 20


class DriscollKraay(Errors, frozen=True):
    """Newey-West on each period's sum of scores, × T/(T − 1) × (n − 1)/(n − k), with T periods."""

    options = frozenset({"lags", "time", "unit"})

    def check(self, spec: Spec) -> None:
        if not spec.time:
            raise UsageError("Driscoll-Kraay errors sum over each period. Add --time COL.")

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        assert model.time is not None
        groups, width = equation.shape
        blocks, period = _periods(sample.blocks, model.time, groups)
        check_room(len(period.group), width)

        def add(totals: list[Floats], block: Block) -> None:
            scores = covariance.scores(equation.rows(block), equation.solution)
            scores.add_sums(totals[0], block.codes[-1].astype(np.intp))

        (sums,) = equation.sized(blocks).totals([(width, len(period.group))], add)
        count, given = period.per_group(groups), model.spec.lags
        lags = (
            np.floor(count**0.25 + 1e-12).astype(int) if given is None else np.full(groups, given)
        )
        short = lags >= np.where(count > 1, count, 0)
        series = Rows.of(sums, period.group, groups)
        meat = bartlett_meat([series], equation.shape, lags * ~short)
        meat = covariance.whitened(equation.solution, meat)
        found = covariance.clustered(equation.solution, meat, count, equation.n, equation.k)
        few = f"With fewer than {FEW_PERIODS} periods, Driscoll-Kraay errors may be too small."
        failures = {
            group: f"{counted(count[group], 'period')} cannot support Driscoll-Kraay errors with "
            f"{counted(lags[group], 'lag')}."
            for group in np.flatnonzero(short).tolist()
        }
        return Variance(found, lags, [(count < FEW_PERIODS, Note("few_periods", few))], failures)


def _periods(blocks: Stream[Block], time: int, groups: int) -> tuple[Stream[Block], Key]:
    """The blocks with a last code for each group's times, in order; and that code as a key."""
    times = blocks.map(lambda block: np.unique(block.values[time])).reduce(np.union1d)

    def pairs(block: Block) -> Ints:
        start = 0 if block.group is None else block.group * np.int64(len(times))
        return start + np.searchsorted(times, block.values[time])

    crossing = Crossing(blocks.map(pairs), groups * len(times))
    coded = blocks.map(lambda b: b._replace(codes=[*b.codes, crossing.codes(pairs(b))]))
    return coded, Key(-1, crossing.cells // len(times), crossing.cells >= 0)
