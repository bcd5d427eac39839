"""Telling a dummy, or a square made beforehand, from its values."""

import numpy as np

from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample

# A square may have been rounded when it was saved: by this share of its largest value.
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

    def others(block: Block) -> int:
        values = block.values[slot]
        return int(np.count_nonzero((values > 0) & (values < 1)))

    if (sample.tally.low[slot], sample.tally.high[slot]) != (0, 1):
        return False
    return not any(b.map(others).reduce(max) for b in (sample.blocks.first(), sample.blocks))


def squares(fit: Fit, sample: Sample) -> dict[Factor, tuple[Factor, float]]:
    """The columns that are c·x² for another regressor x, each with its x and c."""
    numbers = [f for f in fit.model.factors if not f.categorical]
    slots, found = [f.slot for f in numbers], {}
    low, high = sample.tally.low[slots], sample.tally.high[slots]
    top = np.maximum(low**2, high**2)
    candidates = [at for at, f in enumerate(numbers) if f.node.op == "column" and low[at] >= 0]
    if not candidates or len(numbers) < 2:
        return {}
    block = next(iter(sample.blocks))
    some = np.array([block.values[slot][:: len(block.ids) // 100 + 1] for slot in slots])
    # A dummy is its own square.
    varied = np.flatnonzero(((some > low[:, None]) & (some < high[:, None])).any(axis=1)).tolist()
    shares = some[varied] ** 2 / top[varied, None]
    for at in set(candidates) & set(varied):
        close = np.abs(shares - some[at] / high[at]).max(axis=1) <= _ROUNDED
        for base in (varied[i] for i in np.flatnonzero(close) if varied[i] != at):
            scale = float(high[at] / top[base])
            if _farthest(sample, slots[at], slots[base], scale) <= _ROUNDED * high[at]:
                found[numbers[at]] = numbers[base], scale
                break
    return {square: of for square, of in found.items() if of[0] not in found}


def _farthest(sample: Sample, square: int, base: int, scale: float) -> float:
    def gap(block: Block) -> float:
        return float(np.abs(block.values[square] - scale * block.values[base] ** 2).max())

    return sample.blocks.map(gap).reduce(max)
