"""A picture in characters. Marks differ in shape, so that nothing depends on colour."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from rich.cells import cell_len

from olscli.render.picture import Axis, Layer, Picture
from olscli.render.terminal import Screen
from olscli.render.ticks import shortened, ticks

Cell = tuple[str, int]  # a character, and its ANSI colour
Place = tuple[int, int]  # along x, and along y

_PLAIN, _DIM, _POINTS, _LINE = 0, 2, 36, 33
_COLOURS = (36, 33, 35, 32, 31, 34)
_MARKS = "#*x+@%=&$~^v"  # for one of several series
_QUARTERS = " ▖▗▄▘▌▞▙▝▚▐▟▀▛▜█"  # by bits: lower left, lower right, upper left, upper right
_ASCII = str.maketrans("·•●░█─│┊┈┤├└┬┴" + _QUARTERS[1:-1], ".:O-#-|:.+++++" + "*" * 14)
_FEW = 60  # points, which are then drawn large and over the line


class Canvas:
    def __init__(self, picture: Picture, size: Place, fine: bool) -> None:
        self.picture, self.size, self.fine = picture, size, fine
        self.cells: dict[Place, Cell] = {}
        self.up = "─" if picture.sideways else "│"

    def scaled(self, x: float, y: float) -> tuple[float, float]:
        return _share(self.picture.x, x) * self.size[0], _share(self.picture.y, y) * self.size[1]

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
                self.put([(along, up) for along in range(self.size[0])], mark, _DIM)
            else:
                self.put(self.span(rule.at, y.low, y.high), "┊", _DIM)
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
        curve, half = layer.curve, (self.picture.y.high - self.picture.y.low) / self.size[1] / 2
        if curve.low and curve.high:
            ends = list(zip(curve.x, curve.low, curve.high, strict=True))
            for x, low, high in self.between(ends):
                self.put(self.span(x, low + half, high - half), "░", _DIM)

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
            self.cells[place] = mark, _colour(layer, _POINTS)

    def line(self, layer: Layer) -> None:
        quarters: dict[Place, int] = {}
        for x, y in self.between(list(zip(layer.curve.x, layer.curve.y, strict=True))):
            (along, right), (up, top) = (divmod(math.floor(2 * v), 2) for v in self.scaled(x, y))
            quarters[along, up] = quarters.get((along, up), 0) | 1 << right + 2 * top
        for place, bits in quarters.items():
            self.cells[place] = self.mark(layer, _QUARTERS[bits]), _colour(layer, _LINE)

    def estimates(self, layer: Layer) -> None:
        curve, colour = layer.curve, _colour(layer, _LINE)
        for x, low, high in zip(curve.x, curve.low or (), curve.high or (), strict=False):
            self.put(self.span(x, low, high), self.up, colour)
        for x, y in zip(curve.x, curve.y, strict=True):
            self.put(self.span(x, y, y), self.mark(layer, "●"), colour)

    def bars(self, layer: Layer) -> None:
        curve, x = layer.curve, self.picture.x
        step, half = curve.x[1] - curve.x[0], self.picture.y.high / self.size[1] / 2
        for along in range(self.size[0]):
            middle = x.low + (x.high - x.low) * (along + 0.5) / self.size[0]
            if 0 <= (bar := round((middle - curve.x[0]) / step)) < len(curve.x):
                self.put(self.span(middle, 0, curve.y[bar] - half), "█", _POINTS)

    def mark(self, layer: Layer, usual: str) -> str:
        if layer.series is None or self.picture.sideways or (self.fine and layer.shape == "line"):
            return usual
        return _MARKS[layer.series % len(_MARKS)]


def draw(picture: Picture, width: int, ascii_only: bool, colour: bool) -> str:
    safe = Screen(None, "ascii" if ascii_only else "utf-8").safe
    side, foot = (picture.x, picture.y) if picture.sideways else (picture.y, picture.x)
    height = len(side.names) or picture.lines
    marked = dict(enumerate(side.names)) or ticks(side, height // 2 + 2)
    names = {
        int(_share(side, at) * height): shortened(safe(name), max(width * 2 // 5, 20))
        for at, name in marked.items()
    }
    margin = max(map(cell_len, names.values()), default=0) + 1
    columns = max(width - margin - 1, 10)
    series = {layer.series for layer in picture.layers}
    canvas = Canvas(
        picture,
        (height, columns) if picture.sideways else (columns, height),
        colour and not ascii_only and len(series) <= len(_COLOURS),
    )
    canvas.paint()

    def text(cells: Sequence[Cell]) -> str:
        runs = (
            (code, "".join(mark for mark, _ in run)) for code, run in groupby(cells, lambda c: c[1])
        )
        found = "".join(
            f"\x1b[{code}m{run}\x1b[0m" if colour and code else run for code, run in runs
        )
        return found.translate(_ASCII) if ascii_only else found

    lines = [safe(side.label)] * bool(side.label)
    for row in range(height) if picture.sideways else reversed(range(height)):
        places = ((row, at) if picture.sideways else (at, row) for at in range(columns))
        cells = [canvas.cells.get(place, (" ", _PLAIN)) for place in places]
        name = names.get(row, "")
        lead = " " * (margin - 1 - cell_len(name)) + name + " "
        lines.append(lead + text([("┤" if name else "│", _DIM), *cells]).rstrip())
    under = {
        min(int(_share(foot, at) * columns), columns - 1): safe(name)
        for at, name in ticks(foot, 12, columns).items()
    }
    frame = "└" + "".join("┬" if at in under else "─" for at in range(columns))
    lines += [" " * margin + text([(frame, _DIM)]), _spread(under, margin + 1, width)]
    lines.append(_spread({columns // 2: safe(foot.label)}, margin + 1, width))
    legend = [
        f"{text([(canvas.mark(layer, '▄▄'), _colour(layer, _LINE))])} {safe(layer.label)}"
        for layer in picture.layers
        if layer.series is not None and layer.label and not picture.sideways
    ]
    fits = sum(len(layer.label) + 6 for layer in picture.layers if layer.label) < width
    return "\n".join(filter(None, [*lines, ("   " if fits else "\n").join(legend)]))


def _spread(labels: dict[int, str], margin: int, width: int) -> str:
    """Each under its column, as far as the edges and its neighbour allow."""
    line = ""
    for column, label in labels.items():
        start = max(min(margin + column - (cell_len(label) - 1) // 2, width - cell_len(label)), 0)
        if start > cell_len(line) or not line:
            line += " " * (start - cell_len(line)) + label
    return line.rstrip()


def _share(axis: Axis, value: float) -> float:
    return (value - axis.low) / (axis.high - axis.low)


def _few(layer: Layer) -> bool:
    return layer.shape == "points" and len(layer.curve.x) <= _FEW


def _colour(layer: Layer, alone: int) -> int:
    return alone if layer.series is None else _COLOURS[layer.series % len(_COLOURS)]
