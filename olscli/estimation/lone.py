"""Columns that set one cluster apart from all the others.

The residuals of that cluster are orthogonal to such a column by construction, so its scores hold
nothing of the noise in it, and a clustered error would be far too small.
"""

import numpy as np

from olscli.estimation.design import Design
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.stream import Stream

_FIRST_ROWS = 2_000
_NONE = 1 - 2**31


def lone_columns(design: Design, used: Mask, blocks: Stream[Block], cluster: Key) -> Mask:
    """For each group, the columns that have one value in all clusters but one."""
    if design.shape[0] == 1:  # The first rows are nearly always enough to say no.
        some = blocks.first().map(lambda block: block.take(slice(0, None, _stride(block))))
        if (_clusters(design, some, cluster)[:, :, 1:-1] > 1).all():
            return np.zeros_like(used)
    counts, terms = _clusters(design, blocks, cluster), design.model.terms
    lone = (counts == 1).any(axis=0)
    # Where the lone cluster is the one at zero, or at the reference, all else is compared with it.
    base = (counts[1:] == 1).any(axis=0) & (counts[0] > 1)
    base |= lone & ~used & [bool(column.levels) for column in design.columns]
    for at in np.flatnonzero(base[:, :-1].any(axis=0)):
        if len(own := design.columns[at].term) == 1:
            rests = {frozenset(term) for term in [(), *terms]}
            compared = [
                own[0] in column.term and frozenset(column.term) - {*own} in rests
                for column in design.columns
            ]
            lone[np.ix_(base[:, at], compared)] = True
    lone[:, [0, -1]] = False
    return lone & used


def _stride(block: Block) -> int:
    return len(block.ids) // _FIRST_ROWS + 1


def _usual_values(design: Design, blocks: Stream[Block]) -> Floats:
    """What a column may equal outside one cluster: zero, its least value, or its greatest."""

    def add(ends: Floats, block: Block) -> None:
        rows = design.rows(block)
        found = [[-vector.min(), vector.max()] for vector in rows.dense]
        ends[rows.columns] = np.fmax(ends[rows.columns], found)

    width = design.shape[1]
    ends = blocks.fold(lambda: np.full((width, 2), np.nan), add, lambda a, b: np.fmax(a, b))
    return np.array([np.zeros(width), -ends[:, 0], ends[:, 1]])


def _clusters(design: Design, blocks: Stream[Block], cluster: Key) -> Ints:
    """In how many clusters each column is not each usual value: none, one, or 2 for more."""
    (groups, width), slot = design.shape, cluster.slot
    usual = _usual_values(design, blocks)

    def add(extremes: Ints, block: Block) -> None:
        rows, codes = design.rows(block), block.codes[slot].astype(np.int32, copy=False)
        # Columns that have met two clusters are settled, which soon leaves few rows to look at.
        unsettled = extremes[:, 0] <= -extremes[:, 1]
        for at, values in rows.slots():
            dense = isinstance(at, int)
            if dense and at in (0, width - 1):
                continue
            for which, (high, low) in enumerate(extremes if dense else extremes[:1]):
                if dense and not unsettled[which, at::width].any():
                    continue
                cells = at + (np.intp(0) if block.group is None else block.group * np.intp(width))
                unusual = values != (usual[which, at] if dense else 0)
                chosen = np.flatnonzero(unsettled[which].take(cells) & unusual)
                cells = np.broadcast_to(cells, len(codes))[chosen]
                np.maximum.at(high, cells, codes[chosen])
                np.maximum.at(low, cells, -codes[chosen])

    extremes = blocks.fold(
        lambda: np.full((3, 2, groups * width), _NONE, np.int32), add, lambda a, b: np.maximum(a, b)
    )
    high, low = extremes[:, 0], -extremes[:, 1]
    counts = ((high >= low).astype(int) + (high > low)).reshape(3, groups, width)
    counts[1:, :, [bool(column.levels) for column in design.columns]] = 2
    return counts
