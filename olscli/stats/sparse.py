"""Sums of sparse rows by level or cluster, and their products, without spelling out the zeros."""

from typing import Any

import numpy as np

from olscli.stats.arrays import Floats, Ints, slices

_PENDING = 1 << 19
_BANDS = 8
_DENSE_CELLS = 2_000_000
# BLAS multiplies about this many times as fast as scipy's sparse product.
_BLAS_LEAD = 100


class Sums:
    """A sparse matrix that a fold adds to, held in bands of rows so that no step copies it all."""

    def __init__(self, shape: tuple[int, int]) -> None:
        from scipy.sparse import csr_array

        self._shape, self._spans = shape, slices(shape[0], -(-shape[0] // _BANDS))
        self._bands = [csr_array((span.stop - span.start, shape[1])) for span in self._spans]
        self._full: dict[int, Floats] = {}  # the columns that every row adds to
        self._pending: list[tuple[Ints, Ints, Floats]] = []

    def add(self, rows: Ints, slots: list[tuple[Any, Floats]]) -> None:
        """Add each slot's values at these rows, in its one column or its column for each."""
        for at, values in slots:
            if not isinstance(at, int):
                self._pending.append((rows, at.astype(np.int32), values))
            else:
                if at not in self._full:
                    self._full[at] = np.zeros(self._shape[0])
                np.add.at(self._full[at], rows, values)
        if sum(len(part[0]) for part in self._pending) > _PENDING:
            self._flush()

    def __iadd__(self, other: "Sums") -> "Sums":
        for at, values in other._full.items():
            self._full[at] = values + self._full.get(at, 0.0)
        self._pending += other._pending
        for at in reversed(range(len(self._bands))):
            self._bands[at] += other._bands.pop()
        return self

    def matrix(self) -> Any:
        from scipy.sparse import vstack

        while self._full:
            at, values = self._full.popitem()
            self.add(np.arange(len(values)), [(np.full(len(values), at), values)])
        self._flush()
        bands, self._bands = self._bands, []
        return vstack(bands, format="csr")

    def _flush(self) -> None:
        from scipy.sparse import csr_array

        if self._pending:
            parts = zip(zip(*self._pending, strict=True), (np.int32, np.int32, float), strict=True)
            rows, columns, values = (np.concatenate(part, dtype=kind) for part, kind in parts)
            self._pending = []
            fresh = csr_array((values, (rows, columns)), self._shape)
            for at, span in enumerate(self._spans):
                if fresh.indptr[span.start] < fresh.indptr[span.stop]:
                    self._bands[at] += fresh[span]


def gram(matrix: Any, weights: Floats | None = None) -> Floats:
    """Σ w xx' over the rows of a scipy matrix.

    Rows that share an early column, such as the units of a cohort, tend to share the rest. So they
    are taken together, and multiplied as a dense block where that is quicker.
    """
    width = matrix.shape[1]
    filled = np.flatnonzero(np.diff(matrix.indptr))
    middle = matrix.indices[(matrix.indptr[filled] * np.int64(3) + matrix.indptr[filled + 1]) // 4]
    order = filled[np.argsort(middle.astype(np.min_scalar_type(width)), kind="stable")]
    total = np.zeros((width, width))
    for some in slices(len(order), _DENSE_CELLS // width):
        part = matrix[order[some]]
        sizes = np.diff(part.indptr)
        if weights is not None:
            part.data *= np.sqrt(weights[order[some]]).repeat(sizes)
        columns = np.flatnonzero(np.bincount(part.indices))
        part = part[:, columns]
        if len(columns) ** 2 < _BLAS_LEAD * np.square(sizes, dtype=float).mean():
            dense = part.toarray()
            total[np.ix_(columns, columns)] += dense.T @ dense
        else:
            found = (part.T @ part).tocoo()
            total[columns[found.row], columns[found.col]] += found.data
    return total
