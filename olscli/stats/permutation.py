"""Randomization tests: the effect re-estimated under other assignments of treatment."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from olscli.stats.arrays import Floats, Mask, times
from olscli.stats.double import Double
from olscli.stats.moments import Moments
from olscli.stats.solve import solve

_BATCH_CELLS = 1_000_000


def permutation_p(
    products: Floats, treated: Mask, draws: int, rng: np.random.Generator
) -> tuple[float, int, bool]:
    """A two-sided p, the number of assignments tried, and whether those were all there are.

    `products` holds each unit's Σ zz', for z = (1, covariates, y).
    """
    units, chosen = len(treated), int(treated.sum())
    batch = max(_BATCH_CELLS // max(units, products[0].size), 1)
    smaller = min(chosen, units - chosen)
    exact = smaller < 64 and math.comb(units, smaller) <= draws
    assignments = (
        _every(units, chosen, batch) if exact else _random(units, chosen, draws, batch, rng)
    )
    total = products.sum(axis=0)
    # An effect equal to the observed one but for rounding is as extreme.
    observed = abs(_effects(products, total, treated[None])[0])
    observed -= 1e-9 * (observed + math.sqrt(total[-1, -1] / total[0, 0]) * 1e-3)
    extreme = sum(
        int((np.abs(_effects(products, total, a)) >= observed).sum()) for a in assignments
    )
    if exact:
        return extreme / math.comb(units, chosen), math.comb(units, chosen), True
    return (extreme + 1) / (draws + 1), draws, False


def _effects(products: Floats, total: Floats, assignments: Mask) -> Floats:
    """Lin's estimate: the gap between each arm's own regression at the covariates' means."""
    first = (assignments @ products.reshape(len(products), -1)).reshape(-1, *total.shape)
    arms = np.concatenate([first, total - first])
    if len(total) == 2:  # With no covariates, that regression is the arm's mean.
        heights = arms[:, 0, 1] / arms[:, 0, 0]
    else:
        noise = np.broadcast_to(1e-7 * np.sqrt(np.diag(total)), arms.shape[:2])
        moments = Moments(np.zeros(arms.shape[:2]), Double(arms))
        solution = solve(moments, np.ones(arms.shape[:2], bool), noise)
        heights = times(solution.coefficients, total[0] / total[0, 0])
    return heights[: len(first)] - heights[len(first) :]


def _every(units: int, chosen: int, batch: int) -> Iterator[Mask]:
    subsets = combinations(range(units), min(chosen, units - chosen))
    while some := list(islice(subsets, batch)):
        assignments = np.zeros((len(some), units), bool)
        np.put_along_axis(assignments, np.array(some), True, axis=1)
        yield assignments if 2 * chosen <= units else ~assignments


def _random(
    units: int, chosen: int, draws: int, batch: int, rng: np.random.Generator
) -> Iterator[Mask]:
    """The units with the smallest random keys. A partition is quicker than a shuffle."""
    for start in range(0, draws, batch):
        keys = rng.random((min(batch, draws - start), units))
        yield keys <= np.partition(keys, chosen - 1, axis=1)[:, chosen - 1, None]
