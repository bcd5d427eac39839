"""Charts in the terminal, drawn by uniplot."""

from collections.abc import Sequence

from olscli.render.document import Chart
from olscli.results import Curve

_MARGIN = 14  # for the frame and the y axis's labels


def chart(
    series: Sequence[Curve], lines: list[bool], height: int, marks: str, **limits: float
) -> Chart:
    def draw(width: int, ascii_only: bool, colour: bool) -> str:
        from uniplot import plot_to_string

        # Without colour, only different characters tell the points from the line.
        text: str = plot_to_string(
            xs=[curve.x for curve in series],
            ys=[curve.y for curve in series],
            lines=lines,
            color=["yellow", "cyan"] if colour else False,
            character_set="block" if colour and not ascii_only else "ascii",
            force_ascii_characters=list(marks if not ascii_only else ".*"),
            width=max(width - _MARGIN, 10),
            height=height,
            x_gridlines=[],
            y_gridlines=[],
            **limits,
        )
        return text.translate(str.maketrans("┌┐└┘─│", "++++-|")) if ascii_only else text

    return Chart(draw)


def padded(axis: str, values: list[float]) -> dict[str, float]:
    """Limits with some room, so that the outermost points do not sit on the frame."""
    low, high = min(values), max(values)
    room = 0.03 * (high - low) or 0.1 * abs(low) or 1.0
    return {f"{axis}_min": low - room, f"{axis}_max": high + room}


def histogram(bars: Curve, truth: float) -> Chart:
    """Filled bars, with a line at the true value."""
    step, top = bars.x[1] - bars.x[0], max(bars.y)
    dots = [
        (x + step * (across / 6 - 5 / 12), top * (up + 0.5) / 20)
        for x, count in zip(bars.x, bars.y, strict=True)
        for up in range(round(20 * count / top))
        for across in range(6)
    ]
    filled = Curve(x=[x for x, _ in dots], y=[y for _, y in dots])
    mark = Curve(x=[truth, truth], y=[0, top])
    return chart(
        [filled, mark],
        [False, True],
        10,
        "█│",
        y_min=0,
        y_max=top,
        **padded("x", [*bars.x, truth]),
    )
