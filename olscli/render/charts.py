"""A picture in characters: the canvas, with its axes and legend."""

import math
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len

from olscli.render.canvas import ASCII, COLOURS, DIM, LINE, PLAIN, Canvas, Cell, colour_of, share
from olscli.render.picture import Axis, Picture
from olscli.render.terminal import Screen
from olscli.render.ticks import shortened, ticks


def draw(picture: Picture, width: int, ascii_only: bool, colour: bool) -> str:
    safe = Screen(None, "ascii" if ascii_only else "utf-8").safe
    side, foot = (picture.x, picture.y) if picture.sideways else (picture.y, picture.x)
    height = len(side.names) or picture.lines
    marked = dict(enumerate(side.names)) or ticks(side, height // 2 + 2)
    if not side.names and not side.dates and len(marked) > 1:
        side, height = _on_rows(side, list(marked), height)
        picture = picture._replace(y=side)
    names = {
        int(share(side, at) * height): shortened(safe(name), max(width * 2 // 5, 20))
        for at, name in marked.items()
    }
    margin = max(map(cell_len, names.values()), default=0) + 1
    columns = max(width - margin - 1, 10)
    series = {layer.series for layer in picture.layers}
    canvas = Canvas(
        picture,
        (height, columns) if picture.sideways else (columns, height),
        colour and not ascii_only and len(series) <= len(COLOURS),
    )
    canvas.paint()

    def text(cells: Sequence[Cell]) -> str:
        runs = (
            (code, "".join(mark for mark, _ in run)) for code, run in groupby(cells, lambda c: c[1])
        )
        found = "".join(
            f"\x1b[{code}m{run}\x1b[0m" if colour and code else run for code, run in runs
        )
        return found.translate(ASCII) if ascii_only else found

    lines = [safe(side.label)] * bool(side.label)
    for row in range(height) if picture.sideways else reversed(range(height)):
        places = ((row, at) if picture.sideways else (at, row) for at in range(columns))
        cells = [canvas.cells.get(place, (" ", PLAIN)) for place in places]
        name = names.get(row, "")
        lead = " " * (margin - 1 - cell_len(name)) + name + " "
        lines.append(lead + text([("┤" if name else "│", DIM), *cells]).rstrip())
    under = {
        min(int(share(foot, at) * columns), columns - 1): safe(name)
        for at, name in ticks(foot, 12, columns).items()
    }
    frame = "└" + "".join("┬" if at in under else "─" for at in range(columns))
    lines += [" " * margin + text([(frame, DIM)]), _spread(under, margin + 1, width)]
    lines.append(_spread({columns // 2: safe(foot.label)}, margin + 1, width))
    legend = [
        f"{text([(canvas.mark(layer, '▄▄'), colour_of(layer, LINE))])} {safe(layer.label)}"
        for layer in picture.layers
        if layer.series is not None and layer.label and not picture.sideways
    ]
    fits = sum(len(layer.label) + 6 for layer in picture.layers if layer.label) < width
    return "\n".join(filter(None, [*lines, ("   " if fits else "\n").join(legend)]))


def _on_rows(axis: Axis, marks: list[float], height: int) -> tuple[Axis, int]:
    """About this high, with the ticks in the middles of rows that are equally far apart."""
    step = (marks[-1] - marks[0]) / (len(marks) - 1)
    row = step / max(round(height * step / (axis.high - axis.low)), 2)
    below, above = (math.ceil(abs(end - marks[0]) / row - 0.5) for end in (axis.low, axis.high))
    low, high = marks[0] - (below + 0.5) * row, marks[0] + (above + 0.5) * row
    return axis._replace(low=low, high=high), below + above + 1


def _spread(labels: dict[int, str], margin: int, width: int) -> str:
    """Each under its column, as far as the edges and its neighbour allow."""
    line = ""
    for column, label in labels.items():
        start = max(min(margin + column - (cell_len(label) - 1) // 2, width - cell_len(label)), 0)
        if start > cell_len(line) or not line:
            line += " " * (start - cell_len(line)) + label
    return line.rstrip()
