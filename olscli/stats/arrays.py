"""Array types, and the few reductions that every kernel shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

EPSILON = 2.0**-53


def ratio(top: Any, bottom: Any, undefined: float = np.nan) -> Floats:
    """top / bottom where bottom is positive."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.full(shape, undefined), where=np.greater(bottom, 0))


def diagonal(matrices: Floats) -> Floats:
    return np.einsum("...ii->...i", matrices)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def sandwich(outer: Floats, inner: Floats) -> Floats:
    return outer @ inner @ outer.mT


def add_by(totals: Floats, codes: Ints | None, values: Floats | float, size: int) -> None:
    """Add `size` values to the totals that their codes name; with no codes, to the first."""
    if codes is not None:
        np.add.at(totals, codes, values)
    else:
        totals[0] += values * size if isinstance(values, float) else values.sum()


def in_batches(chosen: Mask, size: int) -> Iterator[Mask]:
    """Masks that between them pick the chosen items, at most `size` (or one) at a time."""
    batch = (np.cumsum(chosen) - 1) // max(size, 1)
    return (chosen & (batch == number) for number in range(batch[-1] + 1))


def distinct(values: Ints) -> Ints:
    """The sorted distinct values. Sorting beats numpy's hashing several times over."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def slices(size: int, step: int) -> list[slice]:
    step = max(step, 1)
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
