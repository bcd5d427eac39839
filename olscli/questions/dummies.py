"""Telling a dummy, or a power made beforehand, from its values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats

# A power may have been rounded when it was saved, by this share.
_ROUNDED = 5e-3


def is_dummy(fit: Fit, sample: Sample, column: int) -> bool:
    """Whether a column holds only 0 and 1: within [0, 1], no other has as much variation."""
    tally, spread = sample.tally, fit.spread
    slots = [f.slot for f in fit.design.columns[column].term if not f.categorical]
    if any((tally.low[slot], tally.high[slot]) != (0, 1) for slot in slots):
        return False
    mean = spread.means[0, column]
    return bool(spread.variation[0, column] > (1 - 1e-11) * spread.weight[0] * mean * (1 - mean))


def is_binary(sample: Sample, slot: int) -> bool:
    """Whether a number is 0 in some rows and 1 in the others."""

    def between(block: Block) -> bool:
        return bool(((block.values[slot] > 0) & (block.values[slot] < 1)).any())

    ends = sample.tally.low[slot], sample.tally.high[slot]
    return ends == (0, 1) and not _anywhere(sample, between)


class Power(NamedTuple):
    """A column that is scale · base^degree."""

    base: Factor
    degree: int
    scale: float


def stored_powers(fit: Fit, sample: Sample) -> dict[Factor, Power]:
    """The columns that are a square, cube or fourth power of another regressor."""
    low, high, found = sample.tally.low, sample.tally.high, dict[Factor, Power]()
    numbers = [f for f in fit.model.factors if not f.categorical and low[f.slot] < high[f.slot]]
    candidates = [f for f in numbers if f.node.op == "column" and low[f.slot] >= 0]
    if not (candidates and numbers[1:]):
        return {}
    block, slots = next(iter(sample.blocks)), [f.slot for f in numbers]
    some = block.take(slice(0, None, len(block.ids) // 100 + 1))
    top = np.maximum(-low[slots], high[slots])
    shares = np.array([some.values[slot] for slot in slots]) / top[:, None]
    for degree in (2, 3, 4):  # In this order, x⁴ ends as a power of x and not of x².
        raised = shares**degree
        for column in candidates:
            values, most = some.values[column.slot], high[column.slot]
            for at in np.flatnonzero(np.abs(raised - values / most).max(axis=1) <= _ROUNDED):
                power = Power(numbers[at], degree, float(most / top[at] ** degree))
                if power.base != column and _is_power(sample, column.slot, power, values):
                    found[column] = power
                    break
    return {column: power for column, power in found.items() if power.base not in found}


def _is_power(sample: Sample, slot: int, power: Power, some: Floats) -> bool:
    """Neither one huge value nor a narrow range may make all the gaps look small."""
    span, typical = sample.tally.high[slot] - sample.tally.low[slot], np.median(some)

    def differs(block: Block) -> bool:
        values = block.values[slot]
        gaps = np.abs(values - power.scale * block.values[power.base.slot] ** power.degree)
        return bool((gaps > _ROUNDED * np.minimum(values + typical, span)).any())

    return not (_anywhere(sample, differs) or is_binary(sample, slot))


def _anywhere(sample: Sample, test: Callable[[Block], bool]) -> bool:
    """The first rows usually settle it."""
    return any(blocks.map(test).reduce(max) for blocks in (sample.blocks.first(), sample.blocks))
