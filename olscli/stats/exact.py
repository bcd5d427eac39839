"""Sums of products to about 30 digits, from slices whose products sum without rounding."""

from itertools import product

import numpy as np

from olscli.stats.arrays import Floats, Ints
from olscli.stats.double import Double, total_of
from olscli.stats.rows import Rows

# With fewer products than this, a further slice gets the last two digits at no cost.
_CHEAP = 500_000


def add_exact_products(total: Double, rows: Rows, anchor: Floats) -> None:
    """Add w (x − anchor)(x − anchor)' for each row x to its group's matrix."""
    groups, width = rows.shape
    count, slots = len(rows.dense), rows.slots()
    start = 0 if rows.group is None else rows.group * np.int64(width)
    root = None if rows.weights is None else Double(np.sqrt(rows.weights), np.zeros(1))
    last = 2 + (rows.size * count**2 < _CHEAP and groups == 1)
    slices = np.empty((len(slots), last + 1, rows.size))
    for index, (at, values) in enumerate(slots):
        column = rows.double(values)
        if index < count:
            column = column.minus(rows.pick(anchor, at))
        column = column if root is None else column * root
        column.slices(slices[index], rows.group if index < count else start + at)

    dense = Rows.of(slices[:count].reshape(-1, rows.size), rows.group, groups)
    parts = dense.gram().reshape(groups, count, last + 1, count, last + 1)
    rest = parts[:, :, last].sum(axis=-1) + parts[:, :, :last, :, last].sum(axis=2)
    smallest_first = sorted(product(range(last), repeat=2), key=sum, reverse=True)
    square = (slice(None), *np.ix_(rows.columns, rows.columns))
    total[square] += total_of(rest, (parts[:, :, i, :, j] for i, j in smallest_first))

    flat = Double(total.high.reshape(-1), total.low.reshape(-1))
    for t in range(count, len(slots)):
        for s in range(t + 1):
            i, j = slots[s][0], slots[t][0]
            cells, mirror = (start + i) * width + j, (start + j) * width + i
            examples, sums = _cell_sums(cells, len(flat.high), slices[s], slices[t])
            for side in (cells, mirror)[: 1 + (s < t)]:
                flat[side[examples]] += sums


def _cell_sums(cells: Ints, span: int, left: Floats, right: Floats) -> tuple[Ints, Double]:
    """One row from each cell that occurs, and the sum of the products over that cell."""
    numbers = np.arange(len(cells))
    table = np.empty(span, np.intp)
    table[cells] = numbers
    examples = np.flatnonzero(table[cells] == numbers)
    table[cells[examples]] = numbers[: len(examples)]
    owner = table[cells]
    rest = left[-1] * right.sum(axis=0) + left[:-1].sum(axis=0) * right[-1]
    # A plain dummy fills one slice only.
    pairs = (a * b for b in right[-2::-1] if b.any() for a in left[-2::-1])
    return examples, total_of(np.bincount(owner, rest), (np.bincount(owner, p) for p in pairs))
