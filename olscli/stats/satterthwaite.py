"""The degrees of freedom of a CR2 variance (Bell and McCaffrey 2002).

The variance of a combination c is Σ (p'ε)², with one vector p for each cluster. With P the matrix
of their inner products, df = (tr P)² / Σ P². Off the diagonal P is z'Jz, for a short vector z for
each cluster, so Σ P² comes from Σ z(Jz)' and no clusters-by-clusters matrix is formed.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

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

    def split(self, combinations: int) -> list["Loadings"]:
        parts: tuple[Any, ...] = self
        step = _CELLS // 8 // (combinations * self.vectors.shape[1])
        return [Loadings(*(each[some] for each in parts)) for some in slices(len(self.group), step)]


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
        parts = loadings()
        if clusters <= length:  # P itself is then the smaller matrix.
            parts = (part._replace(strong=part.group >= 0) for part in parts)
        found[:, some] = _df(parts, inner, whitened[:, some])
    return found


def _df(loadings: Iterable[Loadings], inner: Floats | None, whitened: Floats) -> Floats:
    groups, count = whitened.shape[:2]
    trace, squares = np.zeros((2, groups, count))
    pooled, apart = None, []
    for group, vectors, own_squares, strong in (
        some for part in loadings for some in part.split(count)
    ):
        c = whitened if groups == 1 else whitened[group]
        own, z = np.vecdot(c @ own_squares, c), c @ vectors.mT
        turned = z if inner is None else z @ (inner if groups == 1 else inner[group])
        # To subtract a huge z's product with itself would lose all the others' digits.
        apart.append((group[strong], z[strong], turned[strong]))
        z[strong] = turned[strong] = 0
        np.add.at(trace, group, own)
        np.add.at(squares, group, own**2 - np.vecdot(z, turned) ** 2)
        if not strong.all():
            if pooled is None:
                pooled = np.zeros((groups, count, z.shape[2], z.shape[2]))
            add_squares(pooled, z, turned, group)

    group, *sides = map(np.concatenate, zip(*apart, strict=True))
    place = places(group)
    z, turned = np.zeros((2, groups, count, place.max(initial=-1) + 1, sides[0].shape[2]))
    z[group, :, place], turned[group, :, place] = sides
    pairs = z @ turned.mT
    diagonal(pairs)[:] = 0
    squares += np.einsum("gcij,gcij->gc", pairs, pairs)
    if pooled is not None:
        squares += np.einsum("gcij,gcji->gc", pooled, pooled)
        squares += 2 * np.einsum("gcij,gcij->gc", turned @ pooled, z)
    return ratio(trace**2, squares)
