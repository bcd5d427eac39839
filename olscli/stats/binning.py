"""Any number of points reduced to a picture's worth, in flat memory."""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, ratio
from olscli.stats.stream import Stream

Points = tuple[Floats, Floats, Floats | None]  # x, y and weights

ALL_POINTS = 5_000
GRID = (240, 160)
_SAMPLE = 100_000
_TAIL = 200
_QUANTILES = 600


class Extent(NamedTuple):
    low: Floats  # of x and y
    high: Floats
    sample: Floats  # (2, rows): all the points, or an even sample of them
    tails: Floats  # the lowest and the highest y, sorted

    def merge(self, other: "Extent") -> "Extent":
        return Extent(
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.append(self.sample, other.sample, axis=1),
            _tails(np.append(self.tails, other.tails)),
        )

    def quantiles(self, n: int) -> tuple[Floats, Floats]:
        """Plotting positions as in R's ppoints, and y at each. The tails are exact."""
        ordered, offset = np.sort(self.sample[1]), 3 / 8 if n <= 10 else 1 / 2
        ranks = np.arange(n) if n <= ALL_POINTS else np.r_[:_TAIL, n - _TAIL : n]
        values = ordered if n <= ALL_POINTS else self.tails
        if n > ALL_POINTS:
            # Even steps in log-odds leave no gap between the middle and the tails.
            reach = np.log(n / _TAIL - 1)
            middle = np.unique(
                (n / (1 + np.exp(np.linspace(-reach, reach, _QUANTILES)))).astype(int)
            )
            inner = np.clip(ordered[middle * len(ordered) // n], *values[_TAIL - 1 : _TAIL + 1])
            ranks, values = np.insert(ranks, _TAIL, middle), np.insert(values, _TAIL, inner)
        return (ranks + 1 - offset) / (n + 1 - 2 * offset), values


def extent(points: Stream[Points], n: int) -> Extent:
    def of(part: Points) -> Extent:
        x, y, _ = part
        # The golden ratio's multiples spread evenly, and keep step with no period in the data.
        count = -(-len(x) * _SAMPLE // n)
        at = (
            slice(None)
            if n <= _SAMPLE
            else (np.arange(count) * 0.6180339887498949 % 1 * len(x)).astype(int)
        )
        low, high = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
        return Extent(low, high, np.array([x[at], y[at]]), _tails(y))

    return points.map(of).reduce(Extent.merge)


def _tails(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered if len(ordered) <= 2 * _TAIL else np.append(ordered[:_TAIL], ordered[-_TAIL:])


def scatter(points: Stream[Points], box: Extent, n: int) -> tuple[Floats, Floats, Ints]:
    """The mean and count of the points in each cell of a grid, so a lone outlier stays in place."""
    if n <= ALL_POINTS:
        return box.sample[0], box.sample[1], np.ones(n, int)
    scale = ratio(np.array(GRID) - 1e-6, box.high - box.low, 0.0)

    def add(totals: list[Floats], part: Points) -> None:
        across, up = (((v - box.low[i]) * scale[i]).astype(np.intp) for i, v in enumerate(part[:2]))
        _add(totals[0], across * GRID[1] + up, (*part[:2], None))

    return _means(points.totals([(4, GRID[0] * GRID[1])], add)[0])


def means(points: Stream[Points], box: Extent, bins: int) -> tuple[Floats, Floats, Ints]:
    """E(y|x) at each value of x if there are few, and otherwise in bins of equal count."""
    ordered = np.sort(box.sample[0])
    edges = np.unique(ordered)
    edges = (edges[1:] + edges[:-1]) / 2
    if len(edges) >= bins:
        edges = np.unique(ordered[np.arange(1, bins) * len(ordered) // bins])

    def add(totals: list[Floats], part: Points) -> None:
        _add(totals[0], np.searchsorted(edges, part[0], "right"), part)

    return _means(points.totals([(4, len(edges) + 1)], add)[0])


def _add(totals: Floats, cell: Ints, part: Points) -> None:
    x, y, weights = part
    values: list[Floats | float] = [1.0, 1.0, x, y]
    if weights is not None:
        values[1:] = weights, weights * x, weights * y
    for total, value in zip(totals, values, strict=True):
        np.add.at(total, cell, value)


def _means(totals: Floats) -> tuple[Floats, Floats, Ints]:
    count, weight, x, y = totals[:, totals[0] > 0]
    return x / weight, y / weight, count.astype(int)
