"""Telling a dummy, or a square made beforehand, from its values."""

from collections.abc import Callable

import numpy as np

from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats

# A square may have been rounded when it was saved, by this share.
_ROUNDED = 2e-4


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


def squares(fit: Fit, sample: Sample) -> dict[Factor, tuple[Factor, float]]:
    """The columns that are c·x² for another regressor x, each with its x and c."""
    low, high, found = sample.tally.low, sample.tally.high, {}
    numbers = [f for f in fit.model.factors if not f.categorical and low[f.slot] < high[f.slot]]
    candidates = [f for f in numbers if f.node.op == "column" and low[f.slot] >= 0]
    if not (candidates and numbers[1:]):
        return {}
    block, slots = next(iter(sample.blocks)), [f.slot for f in numbers]
    some = block.take(slice(0, None, len(block.ids) // 100 + 1))
    top = np.maximum(low[slots] ** 2, high[slots] ** 2)
    shares = np.array([some.values[slot] for slot in slots]) ** 2 / top[:, None]
    for square in candidates:
        values, most = some.values[square.slot], high[square.slot]
        for at in np.flatnonzero(np.abs(shares - values / most).max(axis=1) <= _ROUNDED):
            base, scale = numbers[at], float(most / top[at])
            if base != square and _is_square(sample, square.slot, base.slot, scale, values):
                found[square] = base, scale
                break
    return {square: of for square, of in found.items() if of[0] not in found}


def _is_square(sample: Sample, square: int, base: int, scale: float, some: Floats) -> bool:
    """Neither one huge value nor a narrow range may make all the gaps look small."""
    span, typical = sample.tally.high[square] - sample.tally.low[square], np.median(some)

    def differs(block: Block) -> bool:
        values = block.values[square]
        gaps = np.abs(values - scale * block.values[base] ** 2)
        return bool((gaps > _ROUNDED * np.minimum(values + typical, span)).any())

    return not (_anywhere(sample, differs) or is_binary(sample, square))


def _anywhere(sample: Sample, test: Callable[[Block], bool]) -> bool:
    """The first rows usually settle it."""
    return any(blocks.map(test).reduce(max) for blocks in (sample.blocks.first(), sample.blocks))
