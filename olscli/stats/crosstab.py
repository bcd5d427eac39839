"""The weight of the rows at each pair of levels of two effects, as a matrix."""

import operator
from functools import partial, reduce
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from olscli.parallel import in_order
from olscli.stats.arrays import Floats, Ints, distinct, slices

_CHUNK = 1 << 18
# A table this small is held whole, which spares importing scipy.
_DENSE_CELLS = 2_000_000


class Crosstab(NamedTuple):
    """Ranges of the first effect's levels, each a numpy or a scipy matrix, for threads to share."""

    parts: list[tuple[slice, Any]]

    @staticmethod
    def of(first: Ints, second: Ints, shape: tuple[int, int], weights: Floats | None) -> "Crosstab":
        if shape[0] * shape[1] > max(_DENSE_CELLS, 1.5 * len(first)):
            return Crosstab(_sparse_parts(first, second, shape, weights))
        table = np.zeros(shape)
        for part in slices(len(first), _CHUNK):
            cells = first[part] * np.int64(shape[1]) + second[part]
            np.add.at(table.reshape(-1), cells, 1.0 if weights is None else weights[part])
        return Crosstab([(slice(0, shape[0]), table)])

    def by_first(self, values: Floats) -> Floats:
        """N v: the sum of the second effect's values over each level of the first."""
        values = np.ascontiguousarray(values)
        tasks = (partial(matrix.__matmul__, values) for _, matrix in self.parts)
        return np.concatenate(list(in_order(tasks)))

    def by_second(self, values: Floats) -> Floats:
        """N'v."""
        tasks = (partial(matrix.T.__matmul__, values[levels]) for levels, matrix in self.parts)
        return reduce(operator.iadd, in_order(tasks))


Crosstabs = dict[tuple[int, int], Crosstab]


def crosstabs(codes: list[Ints], sizes: list[int], weights: Floats | None) -> Crosstabs:
    """For each pair of effects, in order."""
    return {
        (a, b): Crosstab.of(codes[a], codes[b], (sizes[a], sizes[b]), weights)
        for a, b in combinations(range(len(codes)), 2)
    }


def _sparse_parts(
    first: Ints, second: Ints, shape: tuple[int, int], weights: Floats | None
) -> list[tuple[slice, Any]]:
    """Sorting a level and its rider as one integer is several times quicker than an argsort."""
    from scipy.sparse import csr_array

    bits = (shape[1] if weights is None else len(first)).bit_length()
    packed: Ints = np.empty(len(first), np.int32 if shape[0] << bits < 2**31 else np.int64)
    for part in slices(len(first), _CHUNK):
        rider = second[part] if weights is None else np.arange(part.start, part.stop)
        np.left_shift(first[part], bits, out=packed[part], dtype=packed.dtype)
        packed[part] |= rider
    packed.sort()
    starts = np.searchsorted(packed, np.arange(shape[0] + 1, dtype=packed.dtype) << bits)
    step = max(_CHUNK, 4 * shape[1])
    edges = distinct(np.append(packed[step::step] >> bits, [0, shape[0]]))
    ones = np.ones(np.diff(starts[edges]).max())

    def matrix(low: int, high: int) -> tuple[slice, Any]:
        rows = packed[starts[low] : starts[high]]
        levels, cells = rows & (1 << bits) - 1, ones[: len(rows)]
        if weights is not None:
            levels, cells = second.take(levels), weights.take(levels)
        ends = (starts[low : high + 1] - starts[low]).astype(np.int32)
        found = csr_array(
            (cells, levels.astype(np.int32, copy=False), ends), (high - low, shape[1])
        )
        # Where rows seldom share a cell, sharing `ones` takes less memory than merging them.
        if weights is not None or 4 * np.count_nonzero(rows[1:] == rows[:-1]) > len(rows):
            found = found.copy()
            found.sum_duplicates()
        return slice(low, high), found

    return list(in_order(partial(matrix, *span) for span in pairwise(edges.tolist())))
