"""Any number of points reduced to a picture's worth, in flat memory, for several series at once."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from olscli.stats.arrays import Floats, Ints, ratio
from olscli.stats.stream import Stream

T = TypeVar("T")
Binned = tuple[Floats, Floats, Ints]  # mean x, mean y and rows

ALL_POINTS = 5_000
_GRID = (240, 160)
_SAMPLE = 100_000
_TAIL = 200
_QUANTILES = 600


class Points(NamedTuple):
    x: Floats
    y: Floats
    weights: Floats | None = None
    series: Ints | None = None  # None if there is only the series 0

    def split(self) -> Iterator[tuple[int, "Points"]]:
        if self.series is None:
            yield 0, self
            return
        order = np.argsort(self.series.astype(np.int16), kind="stable")
        for key, at in enumerate(np.split(order, np.bincount(self.series).cumsum())):
            if len(at):
                weights = None if self.weights is None else self.weights[at]
                yield key, Points(self.x.take(at), self.y.take(at), weights)


def _by_series(
    points: Stream[Points], of: Callable[[int, Points], T], merge: Callable[[T, T], T]
) -> dict[int, T]:
    """A summary of each series that has points, in their order."""

    def join(ours: dict[int, T], theirs: dict[int, T]) -> dict[int, T]:
        for key, value in theirs.items():
            ours[key] = merge(ours[key], value) if key in ours else value
        return ours

    def add(state: dict[int, T], part: Points) -> None:
        join(state, {key: of(key, own) for key, own in part.split()})

    return dict(sorted(points.fold(dict[int, T], add, join).items()))


def ranges(points: Stream[Points]) -> dict[int, tuple[float, float]]:
    """The least and greatest x of each series."""
    return _by_series(
        points,
        lambda _, part: (float(part.x.min()), float(part.x.max())),
        lambda a, b: (min(a[0], b[0]), max(a[1], b[1])),
    )


def interpolation(curves: Mapping[int, tuple[Floats, Floats]]) -> Callable[[Points], Floats]:
    """The height of each point's own curve at its x. The curves have even steps, and as many."""
    size = len(next(iter(curves.values()))[0])
    heights, (start, step) = np.zeros((max(curves) + 1, size)), np.zeros((2, max(curves) + 1))
    for key, (x, y) in curves.items():
        if (known := np.isfinite(y)).any():
            heights[key] = np.interp(x, x[known], y[known])
        start[key], step[key] = x[0], np.ptp(x) / max(size - 1, 1)
    flat = np.all(np.ptp(heights, axis=1) <= 1e-13 * np.abs(heights).max())
    rise, scale = np.diff(heights, append=0), ratio(1, step, 0.0)

    def height(points: Points) -> Floats:
        key = np.zeros(1, int) if points.series is None else points.series
        if flat:
            return heights[:, 0].take(key)
        place = (points.x - start.take(key)) * scale.take(key)
        before = np.minimum(place.astype(np.intp), max(size - 2, 0))
        found: Floats = heights.take(at := before + key * size) + rise.take(at) * (place - before)
        return found

    return height


class Extent(NamedTuple):
    n: int
    low: Floats  # of x and y
    high: Floats
    sample: Floats  # (2, rows): all the points, or an even sample of them

    def merge(self, other: "Extent") -> "Extent":
        return Extent(
            self.n + other.n,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.append(self.sample, other.sample, axis=1),
        )


def extents(points: Stream[Points], sizes: Ints) -> dict[int, Extent]:
    """`sizes` has an upper bound on the rows of each series."""

    def of(key: int, part: Points) -> Extent:
        x, y, n = part.x, part.y, int(sizes[key])
        # The golden ratio's multiples spread evenly, and keep step with no period in the data.
        steps = np.arange(-(-len(x) * _SAMPLE // max(n, _SAMPLE))) * 0.6180339887498949
        at = slice(None) if n <= _SAMPLE else (steps % 1 * len(x)).astype(int)
        low, high = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
        return Extent(len(x), low, high, np.array([x[at], y[at]]))

    return _by_series(points, of, Extent.merge)


def quantiles(points: Stream[Points], boxes: Mapping[int, Extent]) -> dict[int, Points]:
    """Plotting positions as in R's ppoints, and y at each. The tails are exact."""
    tails = _by_series(points, lambda _, part: _tails(part.y), lambda a, b: _tails(np.append(a, b)))
    return {key: _quantiles(box, tails[key]) for key, box in boxes.items()}


def _tails(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered if len(ordered) <= 2 * _TAIL else np.append(ordered[:_TAIL], ordered[-_TAIL:])


def _quantiles(box: Extent, tails: Floats) -> Points:
    n, values = box.n, np.sort(box.sample[1])
    ranks, offset = np.arange(min(n, ALL_POINTS)), 3 / 8 if n <= 10 else 1 / 2
    if n > ALL_POINTS:
        # Even steps in log-odds leave no gap between the middle and the tails.
        reach = np.log(n / _TAIL - 1)
        middle = np.unique((n / (1 + np.exp(np.linspace(-reach, reach, _QUANTILES)))).astype(int))
        inner = np.clip(values[middle * len(values) // n], *tails[_TAIL - 1 : _TAIL + 1])
        ranks, values = np.r_[:_TAIL, middle, n - _TAIL : n], np.insert(tails, _TAIL, inner)
    return Points((ranks + 1 - offset) / (n + 1 - 2 * offset), values)


def scatter(points: Stream[Points], boxes: Mapping[int, Extent]) -> dict[int, Binned]:
    """The mean and count of the points in each cell of a grid, so a lone outlier stays in place."""
    whole = {
        key: (box.sample[0], box.sample[1], np.ones(box.n, int))
        for key, box in boxes.items()
        if box.n <= ALL_POINTS and box.n == box.sample.shape[1]
    }
    if len(whole) == len(boxes):
        return whole
    grid = (np.array(_GRID) / len(boxes) ** (1 / 3)).astype(int)

    def of(key: int, part: Points) -> Floats:
        low, scale = boxes[key].low, ratio(grid - 1e-6, boxes[key].high - boxes[key].low, 0.0)
        across, up = (((v - low[i]) * scale[i]).astype(np.intp) for i, v in enumerate(part[:2]))
        return _totals(across * grid[1] + up, grid.prod(), Points(part.x, part.y))

    return _means(_by_series(points, of, np.add)) | whole


def edges(box: Extent, bins: int) -> Floats:
    """Between the values of x if there are few, and otherwise between bins of equal count."""
    ordered = np.sort(box.sample[0])
    values = np.unique(ordered)
    if len(values) <= bins:
        return (values[1:] + values[:-1]) / 2
    return np.unique(ordered[np.arange(1, bins) * len(ordered) // bins])


def means(points: Stream[Points], between: Mapping[int, Floats]) -> dict[int, Binned]:
    """E(y|x) between each series' edges."""

    def of(key: int, part: Points) -> Floats:
        return _totals(np.searchsorted(between[key], part.x, "right"), len(between[key]) + 1, part)

    return _means(_by_series(points, of, np.add))


def _totals(cell: Ints, cells: int, part: Points) -> Floats:
    """Each cell's rows, weight, and weighted sums of x and y."""
    x, y, weights, _ = part
    count = np.bincount(cell, None, cells)
    if weights is None:
        return np.array([count, count, np.bincount(cell, x, cells), np.bincount(cell, y, cells)])
    return np.array([count, *(np.bincount(cell, weights * v, cells) for v in (1, x, y))])


def _means(totals: dict[int, Floats]) -> dict[int, Binned]:
    filled = {key: each[:, each[0] > 0] for key, each in totals.items()}
    return {key: (x / w, y / w, n.astype(int)) for key, (n, w, x, y) in filled.items()}
