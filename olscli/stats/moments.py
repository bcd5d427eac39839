"""Sums of squares and products: all that least squares needs to know about the rows.

Products are taken about an anchor, one of the rows, so offsets cost no digits. Forming them squares
the condition number; where that would show, they are summed again to about 30 digits.
"""

from typing import Any, NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Mask, diagonal, in_batches, ratio
from olscli.stats.double import Double, two_sum
from olscli.stats.exact import add_exact_products
from olscli.stats.rows import Rows, mirrored, zero_products
from olscli.stats.stream import Stream

# float64 is trusted while the correlation matrix has no eigenvalue below this: 11 digits or more.
WELL_CONDITIONED = 1e-5
# Fewer numbers than this get all their digits whatever their conditioning, as it costs nothing.
_CHEAP = 20_000
# Exact products take some thirty times the memory, so many groups are done in several passes.
_EXACT_CELLS = 1_000_000


class Moments(NamedTuple):
    anchor: Floats  # (groups, columns); zero for the constant and for dummies
    gram: Double  # (groups, columns, columns): Σ w (x − anchor)(x − anchor)'

    def about(self, anchor: Floats) -> "Moments":
        if np.array_equal(anchor, self.anchor):
            return self
        step = Double(*two_sum(self.anchor, -anchor))
        gram = self.gram + step[:, :, None] * self.gram[:, :1, :]
        return Moments(anchor, gram + gram[:, :, :1] * step[:, None, :])

    def merge(self, other: "Moments") -> "Moments":
        return Moments(self.anchor, self.gram + other.about(self.anchor).gram)

    @property
    def weight(self) -> Floats:
        return self.gram.high[:, 0, 0]

    def means(self) -> Floats:
        return self.anchor + ratio(self.gram.high[:, 0], self.weight[:, None])

    def _centring(self) -> Double:
        total = self.gram[:, 0, :1]
        return self.gram[:, 0] / Double(np.where(total.high > 0, total.high, 1.0), total.low)

    def variation(self) -> Floats:
        """Σ w (x − mean)² for each column."""
        squares = Double(diagonal(self.gram.high), diagonal(self.gram.low))
        return np.maximum((squares - self.gram[:, 0] * self._centring()).high, 0)

    def covariation(self) -> Floats:
        """Σ w (x − mean)(x − mean)'."""
        return (self.gram - self.gram[:, :, :1] * self._centring()[:, None, :]).high


def summarise(
    rows: Stream[Rows], shape: tuple[int, int], used: Mask | None = None, centred: bool = False
) -> Moments:
    """The moments of some rows, accurate enough to solve for the `used` columns."""
    anchor = np.zeros(shape) if centred else any_row(rows, shape)
    gram = Double(products(rows if centred else rows.map(lambda part: part.minus(anchor)), shape))
    if used is not None and not centred:  # Between anchored columns, a relation takes a constant.
        used = used | (np.arange(shape[1]) == 0)
    delicate = ill_conditioned(correlations(gram.high, used)[0])
    for some in in_batches(delicate, _EXACT_CELLS // shape[1] ** 2):
        gram[some] = _exact_gram(rows, anchor, some)
    return Moments(anchor, gram)


def products(rows: Stream[Rows], shape: tuple[int, int]) -> Floats:
    """Σ w xx' in float64."""
    halves = rows.fold(
        lambda: zero_products(shape), lambda total, part: part.weighted().add_products(total)
    )
    return mirrored(halves)


def summarise_block(rows: Rows) -> Moments:
    stream = Stream.of(rows)
    if rows.size * rows.shape[1] > _CHEAP:
        return summarise(stream, rows.shape)
    anchor = any_row(stream, rows.shape)
    return Moments(anchor, _exact_gram(stream, anchor, np.ones(len(anchor), bool)))


def any_row(rows: Stream[Rows], shape: tuple[int, int]) -> Floats:
    """One row from each group, as an anchor. A constant column then cancels exactly."""

    def add(anchor: Floats, part: Rows) -> None:
        if part.group is None:
            groups: Any = 0
            chosen: Any = part.size // 2
        else:
            chosen = np.flatnonzero(np.isnan(anchor[:, 0])[part.group])
            groups = part.group[chosen]
        for at, vector in zip(part.columns, part.dense, strict=True):
            anchor[groups, at] = vector[chosen]

    anchor = (rows if shape[0] > 1 else rows.first()).fold(
        lambda: np.full(shape, np.nan, order="F"), add, lambda a, b: np.where(np.isnan(a), b, a)
    )
    anchor[np.isnan(anchor)] = anchor[:, 0] = 0
    return anchor


def correlations(gram: Floats, used: Mask | None) -> tuple[Floats, Floats]:
    """The Gram matrix scaled to a unit diagonal, and the scales: zero for idle columns."""
    scale = ratio(1.0 if used is None else used, np.sqrt(np.abs(diagonal(gram))), 0.0)
    scaled = gram * scale[:, :, None] * scale[:, None, :]
    diagonal(scaled)[:] = 1
    return scaled, scale


def ill_conditioned(correlation: Floats, least: float = WELL_CONDITIONED) -> Mask:
    groups, width, _ = correlation.shape
    shifted = correlation - least * np.eye(width)
    try:
        np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:
        return np.linalg.eigvalsh(shifted)[:, 0] <= 0 if groups > 1 else np.array([True])
    return np.zeros(groups, bool)


def _exact_gram(rows: Stream[Rows], anchor: Floats, wanted: Mask) -> Double:
    renumbered = np.cumsum(wanted) - 1
    anchor = anchor[wanted]

    def add(total: Double, part: Rows) -> None:
        if part.group is not None:
            kept = np.flatnonzero(wanted[part.group])
            group = renumbered[part.group[kept]]
            part = part.take(kept)._replace(group=group, shape=anchor.shape)
        if part.size:
            add_exact_products(total, part, anchor)

    return rows.fold(lambda: Double(np.zeros((*anchor.shape, anchor.shape[1]))), add)
