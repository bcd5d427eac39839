"""Sums of sparse rows by level or cluster, and their products, without spelling out the zeros."""

from typing import Any

import numpy as np

from olscli.stats.arrays import Floats, Ints, slices

_PENDING = 1 << 20
_DENSE_CELLS = 2_000_000
# BLAS multiplies about this many times as fast as scipy's sparse product.
_BLAS_LEAD = 100


class Sums:
    """A sparse matrix that a fold adds to."""

    def __init__(self, shape: tuple[int, int]) -> None:
        from scipy.sparse import csr_array

        self._total = csr_array(shape)
        self._pending: list[tuple[Ints, Ints, Any]] = []

    def add(self, rows: Ints, slots: list[tuple[Any, Floats]]) -> None:
        """Add each slot's values at these rows, in its one column or its column for each."""
        for at, values in slots:
            if isinstance(at, int) and (low := rows.min()) + len(rows) > rows.max():
                sums = np.bincount(rows - low, values)
                found = np.flatnonzero(sums)
                self._pending.append((found + low, np.broadcast_to(at, len(found)), sums[found]))
            else:
                self._pending.append((rows, np.broadcast_to(at, len(rows)), values))
        if sum(len(part[0]) for part in self._pending) > max(_PENDING, self._total.nnz // 4):
            self.matrix()

    def __iadd__(self, other: "Sums") -> "Sums":
        self._total = self.matrix() + other.matrix()
        return self

    def matrix(self) -> Any:
        from scipy.sparse import csr_array

        if self._pending:
            parts = zip(zip(*self._pending, strict=True), (np.int32, np.int32, float), strict=True)
            rows, columns, values = (np.concatenate(part, dtype=kind) for part, kind in parts)
            self._pending = []
            self._total = self._total + csr_array((values, (rows, columns)), self._total.shape)
        return self._total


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
