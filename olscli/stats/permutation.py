"""Randomization tests: the effect re-estimated under other assignments of treatment.

An assignment matters only through its treated units' sums in each stratum. So units that are too
many to hold go by in chunks, each of which gets a hypergeometric share of the places left.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from olscli.stats import assignments
from olscli.stats.arrays import Floats, Ints, Mask, ratio, slices, times
from olscli.stats.double import Double
from olscli.stats.moments import Moments
from olscli.stats.solve import solve

HELD_CELLS = 25_000_000
_BATCH_CELLS = 1_000_000
_STATE_CELLS = 4_000_000
# Strata of about this many units are worth a call each.
_LARGE = 2_000


class Units(NamedTuple):
    products: Floats  # each unit's Σ zz', for z = (1, covariates, y)
    stratum: Ints
    treated: Mask

    def take(self, index: Any) -> "Units":
        return Units(self.products[index], self.stratum[index], self.treated[index])

    @staticmethod
    def joined(parts: list["Units"]) -> "Units":
        return Units(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


class _Chunk:
    """Some units, in the order of their strata."""

    def __init__(self, units: Units) -> None:
        mixed = (units.stratum[1:] < units.stratum[:-1]).any()
        self.units = units = (
            units.take(np.argsort(units.stratum, kind="stable")) if mixed else units
        )
        self.starts = np.flatnonzero(np.diff(units.stratum, prepend=-1))
        self.strata = units.stratum[self.starts]
        self.sizes = np.diff(self.starts, append=len(units.stratum))
        self.batch = _BATCH_CELLS // (
            units.products.size if self.starts[1:].size else self.sizes[0]
        )

    def split(self) -> list["_Chunk"]:
        if not 1 < len(self.sizes) <= self.sizes.sum() / _LARGE:
            return [self]
        ends = self.starts + self.sizes
        return [_Chunk(self.units.take(slice(*at))) for at in zip(self.starts, ends, strict=True)]

    def sums(self, chosen: Mask) -> Floats:
        """(assignments, strata, columns, columns)."""
        products = self.units.products
        if len(self.strata) > 1:
            return np.add.reduceat(chosen[:, :, None, None] * products, self.starts, axis=1)
        return (chosen @ products.reshape(len(products), -1)).reshape(-1, 1, *products.shape[1:])

    def draw(self, chosen: Ints, rng: np.random.Generator) -> Mask:
        if len(self.strata) > 1:
            return assignments.within(self.sizes, chosen, rng)
        return assignments.by_coins(int(self.sizes[0]), chosen[:, 0], rng)


def permutation_p(
    units: Callable[[], Iterable[Units]], strata: int, width: int, draws: int, seed: int
) -> tuple[float, int, bool]:
    """A two-sided p, the number of assignments tried, and whether those were all there are."""
    sizes, chosen = np.zeros((2, strata), np.int64)
    total, own = np.zeros((2, strata, width, width))
    for chunk in _chunks(units(), width):
        treated = chunk.units.treated
        sizes[chunk.strata] += chunk.sizes
        chosen[chunk.strata] += np.add.reduceat(treated, chunk.starts, dtype=np.int64)
        sums = chunk.sums(np.array([treated, ~treated]))
        own[chunk.strata] += sums[0]
        total[chunk.strata] += sums[0] + sums[1]

    rng, count = np.random.default_rng(seed), _assignments(sizes, chosen)
    exact, present = count <= draws, sizes > 0
    batch = max(_BATCH_CELLS // max(sizes.sum(), width**2), 1)
    if exact or (strata == 1 and sizes[0] * width**2 <= HELD_CELLS):
        whole = _Chunk(Units.joined(list(units())))
        random = (
            assignments.by_keys(sizes[0], chosen[0], some.stop - some.start, rng)
            for some in slices(draws, batch)
        )
        masks = (
            assignments.every(sizes, chosen, max(min(batch, whole.batch), 1)) if exact else random
        )
        treated_sums: Iterable[Floats] = map(whole.sums, masks)
    else:
        treated_sums = (
            _drawn(_chunks(units(), width), sizes, chosen, some, width, rng)[:, present]
            for some in slices(draws, _STATE_CELLS // total.size)
        )

    # An effect equal to the observed one but for rounding is as extreme.
    total = total[present]
    observed = abs(_effects(own[None, present], total)[0])
    observed -= 1e-9 * (observed + math.sqrt(total[:, -1, -1].sum() / total[:, 0, 0].sum()) * 1e-3)
    extreme = sum(int((np.abs(_effects(each, total)) >= observed).sum()) for each in treated_sums)
    if exact:
        return extreme / count, int(count), True
    return (extreme + 1) / (draws + 1), draws, False


def _assignments(sizes: Ints, chosen: Ints) -> float:
    """How many there are, or infinity if it is surely more than anyone would draw."""
    smaller = np.minimum(chosen, sizes - chosen)
    if smaller.sum() >= 64:
        return math.inf
    return math.prod(map(math.comb, sizes[smaller > 0].tolist(), smaller[smaller > 0].tolist()))


def _chunks(parts: Iterable[Units], width: int) -> Iterator[_Chunk]:
    """Of a fixed size, so that a seed gives one result however the data was read."""
    size, waiting = max(_BATCH_CELLS // width**2, 1), list[Units]()
    for part in parts:
        waiting.append(part)
        if (count := sum(len(each.treated) for each in waiting)) >= size:
            joined, whole = Units.joined(waiting), count // size * size
            waiting = [joined.take(slice(whole, None))]
            for some in slices(whole, size):
                yield from _Chunk(joined.take(some)).split()
    if any(len(each.treated) for each in waiting):
        yield from _Chunk(Units.joined(waiting)).split()


def _drawn(
    chunks: Iterable[_Chunk],
    sizes: Ints,
    chosen: Ints,
    draws: slice,
    width: int,
    rng: np.random.Generator,
) -> Floats:
    """The treated units' sums under some random assignments, from one pass."""
    count = draws.stop - draws.start
    sums = np.zeros((count, len(sizes), width, width))
    left, places = sizes.copy(), np.tile(chosen, (count, 1))
    for chunk in chunks:
        at = chunk.strata
        shares = places[:, at]
        if (left[at] > chunk.sizes).any():
            shares = rng.hypergeometric(shares, left[at] - shares, chunk.sizes)
        places[:, at] -= shares
        left[at] -= chunk.sizes
        for some in slices(count, chunk.batch):
            sums[some, at] += chunk.sums(chunk.draw(shares[some], rng))
    return sums


def _effects(treated: Floats, total: Floats) -> Floats:
    """Lin's estimate: the gap between each arm's own regression at the covariates' means."""
    arms, overall = np.concatenate([treated, total - treated]), total.sum(axis=0)
    means = ratio(arms[:, :, 0], arms[:, :, 0, :1], 0.0)
    pooled = total[:, 0, 0] / overall[0, 0] @ means  # Each stratum counts by its size.
    heights = pooled[:, -1]
    if len(overall) > 2:
        # With a dummy for each stratum, the slopes come from the variation within them.
        weight = arms[:, :, :1, :1].sum(axis=1)
        gram = arms.sum(axis=1) - arms[:, :, 0].mT @ means
        gram += weight * pooled[:, :, None] * pooled[:, None, :]
        noise = np.broadcast_to(1e-7 * np.sqrt(np.diag(overall)), pooled.shape)
        moments = Moments(np.zeros(pooled.shape), Double(gram))
        solution = solve(moments, np.ones(pooled.shape, bool), noise)
        heights = times(solution.coefficients, overall[0] / overall[0, 0])
    return heights[: len(treated)] - heights[len(treated) :]
