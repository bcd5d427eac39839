"""The matrices by which CR2 and CR3 inflate a cluster's residuals.

Each is a power of I + UCU', where U has a row for each of the cluster's rows. As
(I + UCU')ᵖ U = U (I + CS)ᵖ with S = U'U, only matrices of the model's own size are needed.
Every array has a leading axis of clusters.
"""

import math
from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, Mask, diagonal, ratio

# Where CS is smaller than this, as in all but a few of many clusters, a short series will do.
_SMALL = 0.1
# An eigenvalue below this is zero but for rounding.
_SINGULAR = 1e-9


class Adjustment(NamedTuple):
    power: Floats  # the first columns of (I + CS)ᵖ, with eigenvalues of zero left at zero
    strong: Mask  # the clusters whose CS is not small
    lost: Floats  # for each of those, what the zero eigenvalues take from the corner of S


def adjustment(s: Floats, c: Floats | None, power: float, columns: int) -> Adjustment:
    """With no `c`, C = −I, and S is the cluster's leverage."""
    product = -s if c is None else c @ s
    norms = np.sqrt(np.einsum("gij,gij->g", product, product))
    strong = norms > _SMALL
    found = np.empty((*s.shape[:2], columns))
    if not strong.all():
        weak = ~strong if strong.any() else slice(None)
        found[weak] = _series(product[weak], power, columns, norms[weak].max())

    # With S = LL', the eigenvalues of I + UCU' that are not 1 are those of I + L'CL.
    sizes, vectors = np.linalg.eigh(s[strong])
    root = vectors * np.sqrt(np.maximum(sizes, 0))[:, None, :]
    shifts, left = -sizes, -root
    if c is not None:
        shifts, vectors = np.linalg.eigh(root.mT @ c[strong] @ root)
        root = root @ vectors
        left = c[strong] @ root
    null = 1 + shifts < _SINGULAR
    gains = np.where(null, -1, np.expm1(power * np.log1p(np.where(null, 0, shifts))))
    slopes = ratio(gains * np.sign(shifts), np.abs(shifts), float(power))
    corner = root[:, :columns]
    found[strong] = np.eye(s.shape[1], columns) + (left * slopes[:, None, :]) @ corner.mT
    return Adjustment(found, strong, (corner * null[:, None, :]) @ corner.mT)


def _series(matrices: Floats, power: float, columns: int, norm: float) -> Floats:
    """The binomial series, by Horner's rule."""
    terms = math.ceil(-15 / math.log10(max(norm, 1e-15)))
    found = matrices[:, :, :columns].copy()
    for term in range(terms, 0, -1):
        found *= (power - term + 1) / term
        diagonal(found[:, :columns])[:] += 1
        if term > 1:
            found = matrices @ found
    return found


def add_squares(totals: Floats, left: Floats, right: Floats, group: Ints) -> None:
    """Add each cluster's `left` times `right`' to its group's total."""
    if len(totals) == 1:
        totals[0] += np.moveaxis(left, 0, -1) @ np.moveaxis(right, 0, -2)
    elif len(group):
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        runs = np.add.reduceat(left[..., None] * right[..., None, :], starts)
        np.add.at(totals, group[starts], runs)
