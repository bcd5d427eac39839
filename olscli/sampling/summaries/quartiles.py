"""Quartiles: exact up to a million values, and from an even sample of the rows beyond that."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olscli.parallel import in_order
from olscli.sampling.spool import Handle, Spool
from olscli.stats.arrays import Floats, Ints

EXACT = 1_000_000

_GROUP_CELLS = 2_000_000
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ / φ, whose multiples spread most evenly


class _Kept(NamedTuple):
    """Column after column."""

    values: Floats
    ranks: NDArray[np.uint8]
    edges: Ints


class Quartiles:
    """One row in 2^r has rank r or more, by its id alone. A long column keeps only high ranks."""

    def __init__(self, columns: int) -> None:
        self._spool = Spool(share=0.5)
        self._counts: Floats = np.zeros(columns)

    def store(self, table: Floats, ids: Ints) -> Handle:
        """From any thread. A count that is out of date only keeps more than is needed."""
        mixed = (ids.astype(np.uint64) * _GOLDEN) >> np.uint64(32)
        ranks = (32 - np.frexp(mixed.astype(float))[1]).astype(np.uint8)
        least = _least_ranks(self._counts)
        if len(least) and least.min():
            rows = np.flatnonzero(ranks >= least.min())
            table, ranks = table[:, rows], ranks[rows]
        kept = ~np.isnan(table) & (ranks >= least[:, None])
        edges = np.append(0, np.cumsum(np.count_nonzero(kept, axis=1)))
        return self._spool.store(
            _Kept(table[kept], np.broadcast_to(ranks, kept.shape)[kept], edges)
        )

    def add(self, handle: Handle, counts: Floats) -> None:
        """With each column's number of values so far."""
        self._spool.handles.append(handle)
        self._counts = counts

    def values(self) -> Floats:
        """Three for each column, by linear interpolation as in R's quantile()."""
        size = len(self._counts)
        width = max(int(_GROUP_CELLS / np.clip(self._counts.max(initial=0), 1, EXACT)), 1)
        tasks = (partial(self._of, at, min(at + width, size)) for at in range(0, size, width))
        return np.concatenate([np.zeros((0, 3)), *in_order(tasks)])

    def _of(self, first: int, end: int) -> Floats:
        least, pieces = _least_ranks(self._counts[first:end]), []
        for kept in self._spool:
            edges = kept.edges[first : end + 1]
            columns = np.repeat(np.arange(end - first), np.diff(edges))
            chosen = kept.ranks[edges[0] : edges[-1]] >= least[columns]
            sizes = np.bincount(columns[chosen], minlength=end - first)
            pieces.append((kept.values[edges[0] : edges[-1]][chosen], sizes))
        n = sum((sizes for _, sizes in pieces), np.zeros(end - first, int))
        table, filled = np.full((end - first, n.max() + 1), np.inf), np.zeros_like(n)
        for values, sizes in pieces:
            starts = np.arange(end - first) * table.shape[1] + filled - (np.cumsum(sizes) - sizes)
            table.ravel()[np.repeat(starts, sizes) + np.arange(len(values))] = values
            filled += sizes
        table.sort()
        places = np.maximum(n - 1, 0)[:, None] * np.array([0.25, 0.5, 0.75])
        low, high = (
            np.take_along_axis(table, whole(places).astype(int), 1) for whole in (np.floor, np.ceil)
        )
        with np.errstate(invalid="ignore"):
            return np.where(low == high, low, low + (high - low) * (places % 1))


def _least_ranks(counts: Floats) -> NDArray[np.uint8]:
    return np.ceil(np.log2(np.maximum(counts / EXACT, 1))).astype(np.uint8)
