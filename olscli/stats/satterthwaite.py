"""The degrees of freedom of a CR2 variance (Bell and McCaffrey 2002).

The variance of a combination c is Σ (p'ε)², with one vector p for each cluster. With P the matrix
of their inner products, df = (tr P)² / Σ P². Off the diagonal P is z'Jz, for a short vector z for
each cluster, so Σ P² comes from Σ z(Jz)' and no clusters-by-clusters matrix is formed.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from olscli.stats.adjustment import add_squares
from olscli.stats.arrays import Floats, Ints, Mask, diagonal, ratio, slices
from olscli.stats.places import places

_CELLS = 12_000_000


class Loadings(NamedTuple):
    """Of some clusters, in order."""

    group: Ints
    vectors: Floats  # z = vectors · c
    squares: Floats  # the diagonal of P is c' squares c
    strong: Mask  # those whose z may be huge

    def take(self, index: slice | Mask) -> "Loadings":
        return Loadings(
            self.group[index], self.vectors[index], self.squares[index], self.strong[index]
        )


def satterthwaite(
    loadings: Callable[[], Iterable[Loadings]],
    inner: Floats | None,
    clusters: int,
    length: int,
    whitened: Floats,
) -> Floats:
    """Of combinations, given as (groups, combinations, columns).

    `inner` is each group's J, or None for ±I. `clusters` is the most that any group has, and
    `length` is that of z.
    """
    found = np.empty(whitened.shape[:2])
    cells = len(found) * length * min(clusters, 4 * length)
    for some in slices(whitened.shape[1], _CELLS // cells):
        totals = _Totals(whitened[:, some], inner, length)
        for part in loadings():
            if clusters <= length:  # P itself is then the smaller matrix.
                part = part._replace(strong=part.group >= 0)
            totals.add(part)
        found[:, some] = totals.df()
    return found


class _Totals:
    """Over the clusters so far, for each group and combination."""

    def __init__(self, whitened: Floats, inner: Floats | None, length: int) -> None:
        self._c, self._inner, self._length = whitened, inner, length
        self._trace, self._squares = np.zeros((2, *whitened.shape[:2]))
        # Σ z(Jz)' takes in each z's product with itself, which is then subtracted. A huge z would
        # lose all the others' digits that way, and so is kept apart.
        self._pooled: Floats | None = None
        self._apart: list[tuple[Ints, Floats, Floats]] = []

    def add(self, part: Loadings) -> None:
        groups, count, columns = self._c.shape
        if not part.strong.all():
            if self._pooled is None:
                self._pooled = np.zeros((groups, count, self._length, self._length))
            if groups == 1 and min(count, len(part.group)) > columns**2:
                self._add_at_once(part.take(~part.strong), self._pooled[0])
                part = part.take(part.strong)
        for some in slices(max(len(part.group), 1), _CELLS // 8 // (count * self._length)):
            self._add_each(part.take(some))

    def _add_each(self, part: Loadings) -> None:
        group, vectors, squares, strong = part
        owner = group if len(self._c) > 1 else 0
        c = self._c[owner]
        own, z = np.vecdot(c @ squares, c), c @ vectors.mT
        turned = z if self._inner is None else z @ self._inner[owner]
        self._apart.append((group[strong], z[strong], turned[strong]))
        z[strong] = turned[strong] = 0
        np.add.at(self._trace, group, own)
        np.add.at(self._squares, group, own**2 - np.vecdot(z, turned) ** 2)
        if self._pooled is not None and not strong.all():
            add_squares(self._pooled, z, turned, group)

    def _add_at_once(self, part: Loadings, pooled: Floats) -> None:
        """Every total is a polynomial in cc', so many combinations need one sum over clusters."""
        c, vectors, count = self._c[0], part.vectors, len(part.group)
        turned = vectors if self._inner is None else self._inner @ vectors
        pairs = (c[:, :, None] * c[:, None, :]).reshape(len(c), -1)
        own, itself = part.squares.reshape(count, -1), (vectors.mT @ turned).reshape(count, -1)
        self._trace += pairs @ own.sum(axis=0)
        self._squares += np.vecdot(pairs @ (own.T @ own - itself.T @ itself), pairs)
        products = np.tensordot(vectors, turned, (0, 0)).transpose(1, 3, 0, 2)
        pooled += (pairs @ products.reshape(pairs.shape[1], -1)).reshape(pooled.shape)

    def df(self) -> Floats:
        group, *sides = map(np.concatenate, zip(*self._apart, strict=True))
        place = places(group)
        z, turned = np.zeros((2, *self._trace.shape, place.max(initial=-1) + 1, self._length))
        z[group, :, place], turned[group, :, place] = sides
        pairs = z @ turned.mT
        diagonal(pairs)[:] = 0
        squares = self._squares + np.einsum("gcij,gcij->gc", pairs, pairs)
        if self._pooled is not None:
            squares += np.einsum("gcij,gcji->gc", self._pooled, self._pooled)
            squares += 2 * np.einsum("gcij,gcij->gc", turned @ self._pooled, z)
        return np.maximum(ratio(self._trace**2, squares), 1)  # Only rounding could give less.
