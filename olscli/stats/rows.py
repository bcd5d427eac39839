"""Rows of a design matrix, and the products that are summed over them.

Column 0 is the constant and the last column is y. A category's dummies are never spelt out: each
row stores which column is not zero. Every result has a leading axis of groups, of length 1 for an
ordinary fit, so `--by` and simulated replicates run through the same code.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement, compress
from typing import Any, NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, Mask, add_by, diagonal
from olscli.stats.double import Double

# With this many products to a group, one BLAS call for each group beats scattering them.
_BLAS_WORTHWHILE = 3_000


class Rows(NamedTuple):
    shape: tuple[int, int]  # groups, columns
    dense: Sequence[Floats] | Floats
    columns: list[int]  # where each dense vector belongs
    sparse: list[tuple[Ints, Floats]]  # each row's column, and its value there
    group: Ints | None = None
    weights: Floats | None = None
    # Dense vectors that have more digits than they hold, and how to get those, which is seldom
    # worth doing. Each is known by its identity, so a vector that replaces it inherits nothing.
    lows: Sequence[tuple[Floats, Callable[[], Floats]]] = ()

    @staticmethod
    def of(
        vectors: Sequence[Floats] | Floats, group: Ints | None = None, groups: int = 1
    ) -> "Rows":
        return Rows((groups, len(vectors)), vectors, list(range(len(vectors))), [], group)

    @property
    def size(self) -> int:
        return len(self.dense[0])

    def slots(self) -> list[tuple[Any, Floats]]:
        return [*zip(self.columns, self.dense, strict=True), *self.sparse]

    def pick(self, table: Any, *index: Any) -> Any:
        """Each row's entry in a table whose first axis is the group."""
        if self.group is not None and all(isinstance(at, int) for at in index):
            return table[:, *index].take(self.group)
        return table[0 if self.group is None else self.group, *index]

    def double(self, vector: Floats) -> Double:
        """One of the vectors, with all its digits."""
        return Double(vector, next((low() for v, low in self.lows if v is vector), np.zeros(1)))

    def with_dense(self, vectors: list[Double]) -> "Rows":
        lows = [(vector.high, partial(np.asarray, vector.low)) for vector in vectors]
        return self._replace(dense=[vector.high for vector in vectors], lows=lows)

    def take(self, index: Any) -> "Rows":
        dense = [vector[index] for vector in self.dense]
        lows = [
            (taken, partial(lambda low: low()[index], low))
            for rounded, low in self.lows
            for vector, taken in zip(self.dense, dense, strict=True)
            if vector is rounded
        ]
        return self._replace(
            dense=dense,
            lows=lows,
            sparse=[(at[index], values[index]) for at, values in self.sparse],
            group=None if self.group is None else self.group[index],
            weights=None if self.weights is None else self.weights[index],
        )

    def minus(self, anchor: Floats) -> "Rows":
        # numpy would otherwise convert the groups each time that it indexes by them.
        rows = self._replace(
            dense=np.empty((len(self.dense), self.size)),
            group=None if self.group is None else self.group.astype(np.intp, copy=False),
        )
        for out, at, vector in zip(rows.dense, self.columns, self.dense, strict=True):
            np.subtract(vector, rows.pick(anchor, at) if at else 0.0, out=out)
        return rows

    def minus_exactly(self, anchor: Floats) -> "Rows":
        pairs = zip(self.columns, self.dense, strict=True)
        return self.with_dense([self.double(v).minus(self.pick(anchor, at)) for at, v in pairs])

    def only(self, wanted: Mask) -> "Rows":
        """Without the other dense columns, which then count as zero. One must remain."""
        keep = wanted[self.columns].tolist()
        dense, columns = list(compress(self.dense, keep)), list(compress(self.columns, keep))
        return self._replace(dense=dense, columns=columns)

    def mapped(self, change: Callable[[Floats], Floats]) -> "Rows":
        sparse = [(at, change(values)) for at, values in self.sparse]
        return self._replace(dense=list(map(change, self.dense)), sparse=sparse)

    def scaled(self, by: Floats | Mask) -> "Rows":
        sparse = [(at, values * by) for at, values in self.sparse]
        dense = np.empty((len(self.dense), self.size))
        for out, vector, factor in zip(
            dense, self.dense, np.broadcast_to(by, dense.shape), strict=True
        ):
            np.multiply(vector, factor, out=out)
        return self._replace(dense=dense, sparse=sparse)

    def weighted(self) -> "Rows":
        """Rows times √w, on which weighted least squares is ordinary."""
        if self.weights is None:
            return self
        return self.scaled(np.sqrt(self.weights))._replace(weights=None)

    def densified(self) -> "Rows":
        if not self.sparse and len(self.columns) == self.shape[1]:
            return self if self.lows else self._replace(dense=np.asarray(self.dense))
        dense = np.zeros((self.shape[1], self.size))
        dense[self.columns] = self.dense
        for at, values in self.sparse:
            dense[at, np.arange(self.size)] = values
        own = dict(zip(self.columns, self.dense, strict=True))
        vectors = [own.get(at, vector) for at, vector in enumerate(dense)] if self.lows else dense
        return self._replace(dense=vectors, columns=list(range(len(dense))), sparse=[])

    def dot(self, vectors: Floats) -> Floats:
        """x'v for each row x, where v is its group's vector."""
        if self.group is None and not self.sparse:
            return vectors[0, self.columns] @ np.asarray(self.dense)
        total = np.zeros(self.size)
        for at, values in self.slots():
            total += values * self.pick(vectors, at)
        return total

    def dot_exactly(self, vectors: Double) -> Floats:
        total = Double(np.zeros(self.size))
        for at, values in self.slots():
            if vectors.high[:, at].any():
                entries = Double(self.pick(vectors.high, at), self.pick(vectors.low, at))
                total += self.double(values) * entries
        return total.high

    def transformed(self, matrices: Floats) -> "Rows":
        """Mx for each row x, where M is its group's matrix."""
        if self.group is None:
            dense = matrices[0][:, self.columns] @ np.asarray(self.dense)
            for at, values in self.sparse:
                dense += matrices[0].take(at, axis=1) * values
        else:
            dense = np.array([self.dot(matrices[:, i]) for i in range(matrices.shape[1])])
        return Rows.of(dense, self.group, self.shape[0])._replace(weights=self.weights)

    def quadratic(self, matrices: Floats) -> Floats:
        """x'Mx for each row x, where M is its group's symmetric matrix."""
        total = np.zeros(self.size)
        for same, (i, a), (j, b) in self._pairs():
            total += (a * b if same else 2 * a * b) * self.pick(matrices, i, j)
        return total

    def add_sums(self, totals: Floats, codes: Ints | None) -> None:
        """Add each row to totals[:, code]."""
        for at, values in self.slots():
            if isinstance(at, int):
                add_by(totals[at], codes, values, self.size)
            else:
                start = at * np.int64(totals.shape[1])
                np.add.at(totals.reshape(-1), start if codes is None else start + codes, values)

    def add_products(self, halves: Floats) -> None:
        """Add xx' for each row x to its group's matrix, on one side of the diagonal only."""
        groups = self.shape[0]
        by_blas = groups == 1 or self.size * len(self.dense) ** 2 > groups * _BLAS_WORTHWHILE * 2
        if by_blas:
            self._add_dense_products(halves)
        if by_blas and not self.sparse:
            return
        flat, (by_group, down, across) = halves.ravel("K"), np.array(halves.strides) // 8
        start = 0 if self.group is None else self.group * by_group
        for _, (i, a), (j, b) in self._pairs(len(self.dense) if by_blas else 0):
            if isinstance(j, int):
                np.add.at(flat[i * down + j * across :], start, a * b)
            else:
                np.add.at(flat, start + i * down + j * across, a * b)

    def gram(self) -> Floats:
        halves = zero_products(self.shape)
        self.add_products(halves)
        return mirrored(halves)

    def _pairs(self, first: int = 0) -> Iterator[tuple[bool, Any, Any]]:
        slots = self.slots()
        for t in range(first, len(slots)):
            for s in range(t + 1):
                yield s == t, slots[s], slots[t]

    def _add_dense_products(self, halves: Floats) -> None:
        dense, groups = np.asarray(self.dense), self.shape[0]
        if self.group is None or groups == 1:
            products = _upper_products(dense)[None]
        else:
            order = np.argsort(self.group.astype(np.min_scalar_type(groups)), kind="stable")
            ends = np.cumsum(np.bincount(self.group, minlength=groups)).tolist()
            table = dense.T.take(order, axis=0)
            products = np.empty((groups, len(dense), len(dense)))
            for out, start, end in zip(products, [0, *ends], ends, strict=False):
                part = table[start:end]
                np.dot(part.T, part, out=out)
        if len(dense) == self.shape[1]:
            halves += np.triu(products)
        else:
            at = np.array(self.columns)
            halves[:, at[:, None], at] += np.triu(products)


def _upper_products(dense: Floats) -> Floats:
    """By np.dot, which unlike @ lets other threads run meanwhile."""
    if len(dense) > 4:
        return np.dot(dense, dense.T)
    # BLAS's matrix product is slow for very few columns; its dot product is not.
    products = np.zeros((len(dense), len(dense)))
    for i, j in combinations_with_replacement(range(len(dense)), 2):
        products[i, j] = np.dot(dense[i], dense[j])
    return products


def zero_products(shape: tuple[int, int]) -> Floats:
    """(groups, columns, columns), stored with each product's groups together, for the cache."""
    groups, width = shape
    return np.zeros((width, width, groups)).transpose(2, 0, 1)


def mirrored(halves: Floats) -> Floats:
    whole = np.ascontiguousarray(halves + halves.mT)
    diagonal(whole)[:] = diagonal(halves)
    return whole
