"""Other assignments of treatment, as masks of (assignments, units). Units are sorted by stratum."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from olscli.stats.arrays import Ints, Mask


def every(sizes: Ints, chosen: Ints, batch: int) -> Iterator[Mask]:
    """All that treat the chosen number in each stratum. Each lists its smaller arm."""
    flipped = (2 * chosen > sizes).repeat(sizes)
    smaller, ends = np.minimum(chosen, sizes - chosen), np.cumsum(sizes)
    strata = [(range(ends[at] - sizes[at], ends[at]), smaller[at]) for at in smaller.nonzero()[0]]
    subsets = _subsets(strata)
    while some := list(islice(subsets, batch)):
        assignments = np.zeros((len(some), len(flipped)), bool)
        np.put_along_axis(assignments, np.array(some, int), True, axis=1)
        yield assignments ^ flipped


def _subsets(strata: list[tuple[range, int]]) -> Iterator[tuple[int, ...]]:
    """Like itertools.product, which would hold all of a stratum's combinations."""
    if not strata:
        return iter([()])
    return (head + own for head in _subsets(strata[1:]) for own in combinations(*strata[0]))


def by_keys(units: int, chosen: int, draws: int, rng: np.random.Generator) -> Mask:
    """The units with the smallest random keys. A partition is quicker than a shuffle."""
    keys = rng.random((draws, units))
    return keys <= np.partition(keys, chosen - 1, axis=1)[:, chosen - 1, None]


def within(sizes: Ints, chosen: Ints, rng: np.random.Generator) -> Mask:
    """The same in each stratum, with the numbers to treat given as (assignments, strata)."""
    stratum = np.arange(len(sizes)).repeat(sizes)
    order = np.argsort(rng.random((len(chosen), len(stratum))) + stratum, axis=1)
    return order < (np.cumsum(sizes) - sizes + chosen).repeat(sizes, axis=1)


def by_coins(units: int, chosen: Ints, rng: np.random.Generator) -> Mask:
    """For many units: toss a coin for each, then turn over a random few to make up the number."""
    coins = rng.bit_generator.random_raw((len(chosen), -(-units // 8))).view(np.uint8)[:, :units]
    assignments = coins < np.minimum(np.rint(chosen / units * 256), 255).astype(np.uint8)[:, None]
    for heads, wanted in zip(assignments, chosen.tolist(), strict=True):
        surplus = np.count_nonzero(heads) - wanted
        side = np.flatnonzero(heads if surplus > 0 else ~heads)
        heads[side[rng.choice(len(side), abs(surplus), replace=False, shuffle=False)]] = surplus < 0
    return assignments
