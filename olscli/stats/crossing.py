"""Compact codes for the pairs of two keys that occur, such as firm and year."""

import numpy as np

from olscli.stats.arrays import Ints
from olscli.stats.stream import Stream

_TABLE_SIZE = 1 << 22
_UNSORTED_BYTES = 1 << 25


class Crossing:
    """Numbers the values in [0, span) that occur at least `least` times."""

    def __init__(self, values: Stream[Ints], span: int, least: int = 1) -> None:
        self._table = None
        if span <= _TABLE_SIZE:
            counts = values.fold(
                lambda: np.zeros(span, np.int64), lambda total, part: np.add.at(total, part, 1)
            )
            self.cells = np.flatnonzero(counts >= least)
            self._table = np.full(span, -1, np.int32)
            self._table[self.cells] = np.arange(len(self.cells))
            return

        narrow = np.min_scalar_type(-span)  # Narrow integers sort faster.

        def add(parts: list[Ints], part: Ints) -> None:
            parts.append(part.astype(narrow, copy=False))
            if sum(new.nbytes for new in parts[1:]) > max(parts[0].nbytes, _UNSORTED_BYTES):
                parts[:] = [_at_most(parts, least)]

        ordered = _at_most([np.zeros(0, narrow), *values.fold(list, add)], least)
        self.cells = ordered[least - 1 :][
            ordered[least - 1 :] == ordered[: len(ordered) - least + 1]
        ].astype(np.int64, copy=False)
        # A hash table holds one code in each slot, which spares most values the search.
        self._bits = min(max(len(self.cells).bit_length() + 3, 16), 22)
        self._guesses = np.full(1 << self._bits, -1, np.int32)
        self._guesses[self._hashed(self.cells)] = np.arange(len(self.cells))

    def codes(self, values: Ints) -> Ints:
        """−1 for a value that has no code."""
        if self._table is not None:
            return self._table[values]
        codes = self._guesses.take(self._hashed(values))
        if len(self.cells):
            order = np.flatnonzero((codes >= 0) & (self.cells.take(codes) != values))
            order = order[np.argsort(values[order])]  # Searching in order stays in the cache.
            at = np.minimum(np.searchsorted(self.cells, values[order]), len(self.cells) - 1)
            codes[order] = np.where(self.cells[at] == values[order], at, -1)
        return codes

    def _hashed(self, values: Ints) -> Ints:
        """Fibonacci hashing. The result may be negative, which indexes as well."""
        return values * np.int64(-7046029254386353131) >> 64 - self._bits


def _at_most(parts: list[Ints], times: int) -> Ints:
    """The values in order, each no more than this many times."""
    ordered = np.concatenate(parts)
    ordered.sort()
    keep = np.ones(len(ordered), bool)
    keep[times:] = ordered[times:] != ordered[:-times]
    return ordered if keep.all() else ordered[keep]
