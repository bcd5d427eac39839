"""When each unit is first treated, found from all its rows before any is dropped."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.phrases import figure
from olscli.reading.values.kinds import Kind
from olscli.sampling.blocks import Block
from olscli.sampling.periods import Step, find_step
from olscli.sampling.sample import Sample
from olscli.spec import Adoption
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.stream import Stream

NEVER, ALWAYS = -1, 0  # in place of a cohort: no period before the first could be its reference


class Timeline(NamedTuple):
    times: Floats  # the distinct ones, in order
    step: Step
    cohorts: Ints  # for each unit: the period of its first treatment, counted from the first time
    names: dict[int, str]  # of the cohorts: their times


def timeline(sample: Sample, units: int, adoption: Adoption) -> Timeline:
    plan, every, (column, by_cohort) = sample.plan, sample.every_row, adoption
    assert plan.time and every
    rows = every.flat_map(lambda b: b.kept((b.codes[0] >= 0) & ~np.isnan(b.values[0])))
    times = every.map(lambda block: np.unique(block.values[0])).reduce(np.union1d)
    times, dated = times[~np.isnan(times)], plan.kind(plan.time) == Kind.DATE
    unlike = DataError(
        f"{column} does not hold times like those of {plan.time.name}. Give both as dates or both "
        "as numbers; year(COL) is the year of a date."
    )
    if by_cohort and dated != (plan.watched_kind == Kind.DATE):
        raise unlike
    step = find_step(times, plan.time.name, dated, plan.step)
    if by_cohort:
        end = _last_day(step, times[-1]) if dated else times[-1]
        first = _stated(sample, rows, units, column, end, 0 in times)
    else:
        first = _observed(sample, rows, units, column)
    inside = (times[0] < first) & (first < np.inf)
    cohorts = np.where(first <= times[0], ALWAYS, NEVER)
    starts, index = np.unique(first[inside], return_inverse=True)
    try:
        periods = step.periods(starts)
    except ValueError:
        raise unlike from None
    cohorts[inside] = periods[index]
    names = {int(period): _name(time, dated) for period, time in zip(periods, starts, strict=True)}
    return Timeline(times, step, cohorts, names)


def _last_day(step: Step, time: float) -> float:
    """Of the period: a treatment on 15 June falls within a month that is dated 1 June."""
    days = time + np.arange(366.0)
    periods = step.periods(days)
    return float(days[periods == periods[0]][-1])


def _name(time: float, dated: bool) -> str:
    if not dated:
        return figure(time, 12)
    moment = np.datetime64(round(time * 86_400), "s")
    return str(moment).removesuffix("T00:00:00").replace("T", " ")


def _least(rows: Stream[Block], units: int, *picks: Callable[..., Floats]) -> Floats:
    """For each pick and unit, the least of the values picked; infinity if there are none."""

    def add(least: Floats, block: Block) -> None:
        for out, pick in zip(least, picks, strict=True):
            np.minimum.at(out, block.codes[0], pick(*block.values))

    return rows.fold(
        lambda: np.full((len(picks), units), np.inf), add, lambda a, b: np.minimum(a, b)
    )


def _stated(
    sample: Sample, rows: Stream[Block], units: int, column: str, end: float, zero_is_time: bool
) -> Floats:
    def cohort(_: Floats, stated: Floats) -> Floats:
        """Every way to say never is infinity."""
        never = ~(stated <= end) | ((stated == 0) & (not zero_is_time))
        return np.where(never, np.inf, stated)

    first, last = _least(rows, units, cohort, lambda *values: -cohort(*values))
    if ((first != -last) & (last < np.inf)).any():
        _refuse(
            sample,
            rows,
            lambda block: cohort(*block.values) != first[block.codes[0]],
            f"{column} differs from that in the unit's other rows. A cohort is the first treated "
            "period, the same in every row of a unit. For a column of 0 and 1, use --treatment.",
        )
    return first


def _observed(sample: Sample, rows: Stream[Block], units: int, column: str) -> Floats:
    first, start, end, other = _least(
        rows,
        units,
        lambda time, treated: np.where(treated == 1, time, np.inf),
        lambda time, treated: np.where(treated == 0, time, np.inf),
        lambda time, treated: np.where(treated == 0, -time, np.inf),
        lambda _, treated: np.where(_is_other(treated), 0, np.inf),
    )
    if (other == 0).any():
        _refuse(
            sample,
            rows,
            lambda block: _is_other(block.values[1]),
            f"{column} is neither 0 nor 1. For each unit's first treated period, use --cohort; "
            f"for a dose, --treatment '{column} > 0'.",
        )
    if (-end >= first).any():
        _refuse(
            sample,
            rows,
            lambda block: (block.values[1] == 0) & (block.values[0] >= first[block.codes[0]]),
            f"{column} is 0 here, after the unit was treated. This estimator needs a treatment "
            "that stays on. To fit the plain two-way model anyway, use olscli fit with --absorb.",
        )
    # A unit that is never seen untreated may have been treated at any earlier time.
    return np.where((start == np.inf) & (first < np.inf), -np.inf, first)


def _is_other(treated: Floats) -> Mask:
    return (treated != 0) & (treated != 1) & ~np.isnan(treated)


def _refuse(sample: Sample, rows: Stream[Block], wrong: Callable[[Block], Mask], why: str) -> None:
    first = (
        rows.flat_map(lambda block: block.kept(wrong(block))).map(lambda b: min(b.ids)).reduce(min)
    )
    raise DataError(f"{sample.dataset.place(int(first))}: {why}")
