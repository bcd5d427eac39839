"""A grid of characters to draw on. Marks differ in shape, so that nothing depends on colour."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from olscli.render.picture import Axis, Layer, Picture

Cell = tuple[str, int]  # a character, and its ANSI colour
Place = tuple[int, int]  # along x, and along y

PLAIN, DIM, _POINTS, LINE = 0, 2, 36, 33
COLOURS = (36, 33, 35, 32, 31, 34)
_MARKS = "#*x+@%=&$~^v"  # for one of several series
_QUARTERS = " ▖▗▄▘▌▞▙▝▚▐▟▀▛▜█"  # by bits: lower left, lower right, upper left, upper right
ASCII = str.maketrans("·•●░█─│┊┈┤├└┬┴" + _QUARTERS[1:-1], ".:O-#-|:.+++++" + "*" * 14)
_FEW = 60  # points, which are then drawn large and over the line


class Canvas:
    def __init__(self, picture: Picture, size: Place, fine: bool) -> None:
        self.picture, self.size, self.fine = picture, size, fine
        self.cells: dict[Place, Cell] = {}
        self.crossings = Counter[Place]()
        self.half_row = (picture.y.high - picture.y.low) / size[1] / 2
        self.up = "─" if picture.sideways else "│"

    def scaled(self, x: float, y: float) -> tuple[float, float]:
        return share(self.picture.x, x) * self.size[0], share(self.picture.y, y) * self.size[1]

    def place(self, x: float, y: float) -> Place:
        along, up = self.scaled(x, y)
        return math.floor(along), math.floor(up)

    def span(self, x: float, low: float, high: float) -> list[Place]:
        if math.isnan(low + high):
            return []
        (along, first), (_, last) = self.place(x, low), self.place(x, high)
        return [(along, up) for up in range(max(first, 0), min(last + 1, self.size[1]))]

    def put(self, places: Sequence[Place], mark: str, colour: int) -> None:
        self.cells |= dict.fromkeys(places, (mark, colour))

    def paint(self) -> None:
        x, y, layers = self.picture.x, self.picture.y, self.picture.layers
        for layer in layers:
            if layer.shape == "line":
                self.band(layer)
            elif layer.shape == "bars":
                self.bars(layer)
        for rule in self.picture.rules:
            if rule.axis == "y":
                up = self.place(x.low, rule.at)[1]
                mark = "┊" if self.picture.sideways else "┈"
                self.put([(along, up) for along in range(self.size[0])], mark, DIM)
            else:
                self.put(self.span(rule.at, y.low, y.high), "┊", DIM)
        lines = [layer for layer in layers if layer.shape == "line"]
        points = [layer for layer in layers if layer.shape == "points"]
        for layer in points:
            self.points(layer)
        for layer in lines:
            self.line(layer)
        for layer in filter(_few, points):
            self.points(layer)
        for layer in layers:
            if layer.shape == "estimates":
                self.estimates(layer)

    def band(self, layer: Layer) -> None:
        """The cells whose middles are inside it."""
        curve, half = layer.curve, self.half_row
        if curve.low and curve.high:
            ends = list(zip(curve.x, curve.low, curve.high, strict=True))
            for x, low, high in self.between(ends):
                self.put(self.span(x, low + half, high - half), "░", DIM)

    def between(self, corners: Sequence[tuple[float, ...]]) -> Iterator[list[float]]:
        """Steps of a quarter of a cell along a path that starts each corner with x and y."""
        for start, end in pairwise([*corners[:1], *corners]):
            length = math.dist(self.scaled(*start[:2]), self.scaled(*end[:2]))
            steps = math.ceil(4 * min(length, 10 * sum(self.size))) + 1 if length >= 0 else 0
            for step in range(steps):
                yield [a + (b - a) * (step + 1) / steps for a, b in zip(start, end, strict=True)]

    def points(self, layer: Layer) -> None:
        curve, counts = layer.curve, Counter[Place]()
        for x, y, count in zip(curve.x, curve.y, curve.count or [1] * len(curve.x), strict=True):
            counts[self.place(x, y)] += count
        # Heavy dots would compete with the marks of several lines, or of levels.
        plain = layer.series is not None or self.picture.x.names
        crowded = math.inf if plain else max(max(counts.values()) / 3, 2)
        for place, count in counts.items():
            mark = "o" if _few(layer) else "•" if count > crowded else "·"
            self.cells[place] = mark, colour_of(layer, _POINTS)

    def line(self, layer: Layer) -> None:
        quarters: dict[Place, int] = {}
        for x, y in self.between(list(zip(layer.curve.x, layer.curve.y, strict=True))):
            (along, right), (up, top) = (divmod(math.floor(2 * v), 2) for v in self.scaled(x, y))
            quarters[along, up] = quarters.get((along, up), 0) | 1 << right + 2 * top
        for place, bits in quarters.items():
            # Lines that coincide take turns, so that none hides another.
            self.crossings[place] += 1
            if place[0] // 2 % self.crossings[place] == 0:
                self.cells[place] = self.mark(layer, _QUARTERS[bits]), colour_of(layer, LINE)

    def estimates(self, layer: Layer) -> None:
        curve, colour = layer.curve, colour_of(layer, LINE)
        for x, low, high in zip(curve.x, curve.low or (), curve.high or (), strict=False):
            self.put(self.span(x, low, high), self.up, colour)
        for x, y in zip(curve.x, curve.y, strict=True):
            self.put(self.span(x, y, y), self.mark(layer, "●"), colour)

    def bars(self, layer: Layer) -> None:
        curve, x = layer.curve, self.picture.x
        step = curve.x[1] - curve.x[0]
        for along in range(self.size[0]):
            middle = x.low + (x.high - x.low) * (along + 0.5) / self.size[0]
            if 0 <= (bar := round((middle - curve.x[0]) / step)) < len(curve.x) and curve.y[bar]:
                self.put(self.span(middle, 0, curve.y[bar] - self.half_row), "█", _POINTS)

    def mark(self, layer: Layer, usual: str) -> str:
        if layer.series is None or self.picture.sideways or (self.fine and layer.shape == "line"):
            return usual
        return _MARKS[layer.series % len(_MARKS)]


def share(axis: Axis, value: float) -> float:
    return (value - axis.low) / (axis.high - axis.low)


def _few(layer: Layer) -> bool:
    return layer.shape == "points" and len(layer.curve.x) <= _FEW


def colour_of(layer: Layer, alone: int) -> int:
    return alone if layer.series is None else COLOURS[layer.series % len(COLOURS)]
