"""Some rows that count, as arrays."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from olscli.reading.table import RowIds, id_array
from olscli.stats.arrays import Floats, Ints, Mask, slices
from olscli.stats.stream import Stream

EXPANDED_ROWS = 100_000


class Block(NamedTuple):
    values: list[Floats]  # one for each of the plan's numbers
    codes: list[Ints]  # one for each of its keys
    ids: RowIds
    weights: Floats | None = None
    group: Ints | None = None
    counts: Floats | None = None  # rows that each stands for; `weights` includes them
    counts_only: bool = False  # whether the weights are nothing but the counts

    def take(self, index: Any) -> "Block":
        return Block(
            [values[index] for values in self.values],
            [codes[index] for codes in self.codes],
            self.ids[index] if isinstance(index, slice) else id_array(self.ids)[index],
            None if self.weights is None else self.weights[index],
            None if self.group is None else self.group[index],
            None if self.counts is None else self.counts[index],
            self.counts_only,
        )

    def kept(self, keep: Mask) -> list["Block"]:
        """These rows as a block, or no block if there are none."""
        if keep.all():
            return [self]
        return [self.take(np.flatnonzero(keep))] if keep.any() else []

    def split(self, width: int) -> list["Block"]:
        """Slices that stay small when spelt out to this many columns."""
        return list(map(self.take, slices(len(self.ids), 2_000_000 // width)))

    def expanded(self) -> Iterator["Block"]:
        """Each row as many times as its count says, a bounded number at a time."""
        if self.counts is None or self.weights is None:
            yield self
            return
        analytic = None if self.counts_only else self.weights / self.counts
        single = self._replace(weights=analytic, counts=None, counts_only=False)
        ends = np.cumsum(self.counts.astype(np.int64))
        total = int(ends[-1]) if len(ends) else 0
        for start in range(0, total, EXPANDED_ROWS):
            copies = np.arange(start, min(start + EXPANDED_ROWS, total))
            yield single.take(np.searchsorted(ends, copies, "right"))


def narrowed(blocks: Stream[Block], width: int) -> Stream[Block]:
    return blocks.flat_map(lambda block: block.split(width))
