"""Columns that set one cluster apart from all the others.

The residuals of that cluster are orthogonal to such a column by construction, so its scores hold
nothing of the noise in it, and a clustered error would be far too small.
"""

import numpy as np

from olscli.estimation.design import Design
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats.arrays import Ints, Mask
from olscli.stats.stream import Stream

_FIRST_ROWS = 2_000
_NONE = 1 - 2**31


def lone_columns(design: Design, used: Mask, blocks: Stream[Block], cluster: Key) -> Mask:
    """For each group, the columns that are 0 in all clusters but one, or 1 in all but one."""
    if design.shape[0] == 1:  # The first rows are nearly always enough to say no.
        some = blocks.first().map(lambda block: block.take(slice(0, None, _stride(block))))
        if (_clusters(design, some, cluster)[:, :, 1:-1] > 1).all():
            return np.zeros_like(used)
    nonzero, not_one = _clusters(design, blocks, cluster)
    lone = (nonzero == 1) | (not_one == 1)
    for at in np.flatnonzero((lone & ~used).any(axis=0)):
        column, alone = design.columns[at], lone[:, at] & ~used[:, at]
        if column.levels and len(column.term) == 1:
            # Each dummy is a comparison with this reference level.
            lone[np.ix_(alone, [c.term == column.term for c in design.columns])] = True
    lone[:, [0, -1]] = False
    return lone & used


def _stride(block: Block) -> int:
    return len(block.ids) // _FIRST_ROWS + 1


def _clusters(design: Design, blocks: Stream[Block], cluster: Key) -> Ints:
    """In how many clusters each column is not 0, and not 1: none, one, or 2 for more."""
    (groups, width), slot = design.shape, cluster.slot

    def add(extremes: Ints, block: Block) -> None:
        rows, codes = design.rows(block), block.codes[slot].astype(np.int32, copy=False)
        # Columns that have met two clusters are settled, which soon leaves few rows to look at.
        unsettled = extremes[:, 0] <= -extremes[:, 1]
        for at, values in rows.slots():
            dense = isinstance(at, int)
            if dense and at in (0, width - 1):
                continue
            for usual, (high, low) in enumerate(extremes[: 1 + dense]):
                if dense and not unsettled[usual, at::width].any():
                    continue
                cells = at + (np.intp(0) if block.group is None else block.group * np.intp(width))
                chosen = np.flatnonzero(unsettled[usual].take(cells) & (values != usual))
                cells = np.broadcast_to(cells, len(codes))[chosen]
                np.maximum.at(high, cells, codes[chosen])
                np.maximum.at(low, cells, -codes[chosen])

    extremes = blocks.fold(
        lambda: np.full((2, 2, groups * width), _NONE, np.int32), add, lambda a, b: np.maximum(a, b)
    )
    high, low = extremes[:, 0], -extremes[:, 1]
    counts = ((high >= low).astype(int) + (high > low)).reshape(2, groups, width)
    counts[1][:, [bool(column.levels) for column in design.columns]] = 2
    return counts
