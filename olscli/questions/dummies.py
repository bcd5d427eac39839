"""Telling a dummy from its values."""

from olscli.estimation.fit import Fit
from olscli.sampling.sample import Sample


def is_dummy(fit: Fit, sample: Sample, column: int) -> bool:
    """Whether a column holds only 0 and 1: within [0, 1], no other has as much variation."""
    tally, spread = sample.tally, fit.spread
    slots = [f.slot for f in fit.design.columns[column].term if not f.categorical]
    if any((tally.low[slot], tally.high[slot]) != (0, 1) for slot in slots):
        return False
    mean = spread.means[0, column]
    return bool(spread.variation[0, column] > (1 - 1e-11) * spread.weight[0] * mean * (1 - mean))
