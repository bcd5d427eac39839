"""For each row, the values of the row whose key is so much less: a self-join in flat memory.

Each batch is sorted by key. One range of keys at a time is then gathered from all the batches and
matched, and the results go back to their batches in the same pieces.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from olscli.parallel import in_order
from olscli.sampling import ordering
from olscli.sampling.spool import Handle, Spool
from olscli.stats.arrays import Floats, Ints

NO_KEY = -(1 << 62)

_STRIDE = 64


class Repeated(Exception):
    """Two rows have one key. The arguments are the batch and the row of each."""


class _Run(NamedTuple):
    keys: Ints  # in order
    rows: Ints  # where each stood in its batch
    sources: list[Floats]


class Matches:
    def __init__(
        self,
        batches: Sequence[Callable[[], tuple[Ints, list[Floats]]]],
        wanted: list[tuple[int, int]],
    ) -> None:
        """A batch gives its keys and sources. Each of `wanted` is a source and a distance back."""
        self._wanted, self._spool = wanted, Spool(share=0.1)
        sorted_runs = in_order(partial(self._sorted, batch) for batch in batches)
        runs, samples = zip(*sorted_runs, strict=True)
        step = max(ordering.BUCKET_CELLS // (len(wanted) + 1) // _STRIDE, 1)
        splitters = np.unique(np.sort(np.concatenate(samples))[step::step])
        bounds = np.array([NO_KEY // 2, *splitters[splitters >= 0], -NO_KEY])
        # A range's own rows, and those around it that they may reach.
        reach = [0, max(0, *(back for _, back in wanted)), min(0, *(back for _, back in wanted))]
        self._runs: Sequence[Handle] = runs
        cuts = [np.searchsorted(run().keys, bounds - np.c_[reach]) for run in runs]
        self._edges, self._starts, self._ends = np.stack(cuts, axis=1)
        self._results = list(in_order(partial(self._matched, at) for at in range(len(bounds) - 1)))

    def of_batch(self, batch: int) -> Floats:
        """A row for each that was wanted, with NaN where nothing matches."""
        rows, edges = self._runs[batch]().rows, self._edges[batch]
        found = np.empty((len(self._wanted), len(rows)))
        found[:, : edges[0]] = np.nan
        for (start, end), (result, offsets) in zip(pairwise(edges), self._results, strict=True):
            if start < end:
                found[:, start:end] = result()[:, offsets[batch] : offsets[batch] + end - start]
        places = np.empty(len(rows), np.intp)
        places[rows] = np.arange(len(rows))
        return found.take(places, axis=1)

    def _sorted(self, batch: Callable[[], tuple[Ints, list[Floats]]]) -> tuple[Handle, Ints]:
        keys, sources = batch()
        rows = np.argsort(keys, kind="stable" if (keys[1:] >= keys[:-1]).all() else None)
        run = _Run(keys[rows], rows.astype(np.int32), [source[rows] for source in sources])
        return self._spool.store(run), run.keys[::_STRIDE].copy()

    def _matched(self, bucket: int) -> tuple[Handle, Ints]:
        starts, ends = self._starts[:, bucket], self._ends[:, bucket + 1]
        offsets = np.append(0, np.cumsum(ends - starts))
        keys, sources = np.empty(offsets[-1], np.int64), dict[int, Floats]()
        for source, _ in self._wanted:  # The last place is for rows that match nothing.
            sources[source] = np.empty(len(keys) + 1)
            sources[source][-1] = np.nan
        for batch in np.flatnonzero(starts < ends).tolist():
            run, into = self._runs[batch](), slice(offsets[batch], offsets[batch + 1])
            keys[into] = run.keys[starts[batch] : ends[batch]]
            for source, values in sources.items():
                values[into] = run.sources[source][starts[batch] : ends[batch]]
        found = np.empty((len(self._wanted), len(keys)))
        if len(keys):
            find = _finder(keys, max(abs(back) for _, back in self._wanted))
            if (repeats := find(0) != np.arange(len(keys))).any():
                raise Repeated(*self._holders(keys[repeats].min())[:2])
            places = {back: find(back) for _, back in self._wanted}
            for out, (source, back) in zip(found, self._wanted, strict=True):
                sources[source].take(places[back], out=out, mode="wrap")
        return self._spool.store(found), offsets[:-1] + self._edges[:, bucket] - starts

    def _holders(self, key: int) -> list[tuple[int, int]]:
        runs = enumerate(handle() for handle in self._runs)
        return sorted((at, int(row)) for at, run in runs for row in run.rows[run.keys == key])


def _finder(keys: Ints, reach: int) -> Callable[[int], Ints]:
    """From a distance back to the place of each key's match, or −1."""
    low, size = keys.min() - reach, int(np.ptp(keys)) + 2 * reach + 1
    if size < 8 * len(keys):
        table, cells = np.full(size, -1, np.int32), keys - low
        table[cells] = np.arange(len(keys))
        return lambda back: table.take(cells - back)
    order = np.argsort(keys)
    ordered = keys[order]

    def find(back: int) -> Ints:
        at = np.minimum(np.searchsorted(ordered, ordered - back), len(keys) - 1)
        places = np.empty(len(keys), np.intp)
        places[order] = np.where(ordered[at] == ordered - back, order[at], -1)
        return places

    return find
