"""Pictures as PNG, SVG or PDF, drawn by matplotlib. They need the `plot` extra."""

import io
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from olscli.render import matplotlib_setup
from olscli.render.matplotlib_setup import Lettering, require
from olscli.render.picture import Axis, Layer, Picture
from olscli.render.terminal import printable
from olscli.render.ticks import shortened, ticks

__all__ = ["export", "inset", "require"]

_POINTS, _LINE, _GREY = "#2f6690", "#c8452b", "#666666"
# The first seven are Okabe and Ito's, which stay apart for the colour-blind.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_COLOURS += ["#882255", "#999933", "#332288", "#888888", "#8c564b"]
_DASHES, _MARKERS = ("-", "--", "-.", ":"), "osD^v<>PXph*"  # for print without colour
_MOST_VECTOR_POINTS = 1_000
_MOST_MEANS = 50  # So few points are each drawn in full colour.
# In inches.
_ALONE, _INSET, _PANEL, _ROW = (6.4, 4.2), (5.2, 3.3), (3.2, 2.7), 0.22
_LETTERS_PER_INCH = 13


def export(pictures: Sequence[Picture], format_: str) -> bytes:
    """One figure, with a panel for each picture."""
    return _figure(pictures, format_, _PANEL if pictures[1:] else _ALONE, 200)


def inset(picture: Picture, format_: str) -> bytes | None:
    """Without title and caption, to stand in a page. None if matplotlib is not installed."""
    if not matplotlib_setup.installed():
        return None
    content = _figure([picture._replace(title="", caption="", panel="")], format_, _INSET, 160)
    if format_ != "svg":
        return content
    from html import escape

    # A page has no place for the prologue, and several figures would repeat the groups' ids.
    svg = re.sub(r'(?<=<g) id="[^"]*"|(?<=>)\s*\n\s*', "", content.decode().partition("<svg")[2])
    name = escape(printable(picture.title))
    return f'<svg role="img" aria-label="{name}"{svg}'.encode()


def _figure(
    pictures: Sequence[Picture], format_: str, size: tuple[float, float], dpi: int
) -> bytes:
    first, several = pictures[0], len(pictures) > 1
    columns = len(pictures) if len(pictures) < 4 else math.ceil(math.sqrt(len(pictures)))
    rows, width = math.ceil(len(pictures) / columns), size[0] * columns
    height = size[1] * rows + 0.5 * several
    if first.sideways:
        marks = max(len(first.x.names), sum(len(layer.curve.x) for layer in first.layers) * 0.7)
        height = 1.1 + 0.6 * bool(first.title) + _ROW * max(marks, 3)
    letters = int(width * _LETTERS_PER_INCH)
    with matplotlib_setup.lettering(format_) as text:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(width, height), layout="constrained")
        entries: dict[str, Any] = {}
        for at, picture in enumerate(pictures):
            axes = figure.add_subplot(rows, columns, at + 1)
            _panel(axes, picture, text, size[0], len(pictures))
            axes.set_ylabel(axes.get_ylabel() if at % columns == 0 else "")
            axes.set_xlabel(axes.get_xlabel() if at + columns >= len(pictures) else "")
            entries |= _legend_entries(axes, text)
            if several:
                caption = textwrap.fill(text(picture.caption), 50)
                below = axes.set_title(caption, fontsize=7, color=_GREY)
                name = shortened(text(picture.panel), 38)
                axes.annotate(name, (0, 1), (0, 4), below, "offset points", fontsize=9)
        if first.title:
            title = textwrap.fill(text(first.title), int(letters * 0.9))
            figure.suptitle(title, x=0.01, ha="left", fontsize=11)
        if first.caption and not several:
            axes.set_title(textwrap.fill(text(first.caption), letters), fontsize=9, color=_GREY)
        if entries:
            across = max(letters // (max(map(len, entries)) + 7), 1)
            figure.legend([*entries.values()], [*entries], loc="outside lower center", ncols=across)
        content = io.BytesIO()
        figure.savefig(content, format=format_, dpi=dpi, metadata=matplotlib_setup.BARE[format_])
    return content.getvalue()


def _panel(axes: Any, picture: Picture, text: Lettering, inches: float, panels: int) -> None:
    across, up = (picture.y, picture.x) if picture.sideways else (picture.x, picture.y)
    total = panels * sum(len(each.curve.x) for each in picture.layers if each.shape == "points")
    for layer in picture.layers:
        if layer.shape == "points":
            _points(axes, layer, total)
        elif layer.shape == "bars":
            x, step = layer.curve.x, layer.curve.x[1] - layer.curve.x[0]
            edges = [x[0] - step / 2, *(middle + step / 2 for middle in x)]
            axes.stairs(layer.curve.y, edges, fill=True, alpha=0.55, **_style(layer, _POINTS))
        elif layer.shape == "line":
            _line(axes, layer)
        else:
            _estimates(axes, layer, picture.sideways)
    for rule in picture.rules:
        draw = axes.axvline if (rule.axis == "x") != picture.sideways else axes.axhline
        dashes = "--" if rule.axis == "x" else "-"
        draw(rule.at, color=_GREY, linewidth=0.8, linestyle=dashes, gid=rule.label or None)
    room = inches * _LETTERS_PER_INCH * (0.55 if picture.sideways else 0.8)
    _axis(axes.xaxis, across, ticks(across, 10, room), text)
    names = {at: shortened(name, 32) for at, name in enumerate(up.names)}
    _axis(axes.yaxis, up, names or ticks(up, 7 if panels > 1 else 9), text)
    axes.set_xlim(across.low, across.high)
    axes.set_ylim(*((up.high, up.low) if picture.sideways else (up.low, up.high)))


def _axis(drawn: Any, axis: Axis, marked: dict[Any, str], text: Lettering) -> None:
    labels = [text(label if axis.names else re.sub("^-", "−", label)) for label in marked.values()]
    drawn.set_ticks(list(marked), labels)
    drawn.set_label_text(textwrap.fill(text(axis.label), 45))


def _style(layer: Layer, alone: str) -> dict[str, Any]:
    """The gid carries the label, since matplotlib hides a label that starts with an underscore."""
    colour = alone if layer.series is None else _COLOURS[layer.series % len(_COLOURS)]
    return {"color": colour, "gid": layer.label or None}


def _points(axes: Any, layer: Layer, total: int) -> None:
    curve, few = layer.curve, total < 100
    alpha: Any = 0.8 if len(curve.x) <= _MOST_MEANS else 0.4
    if (
        len(curve.x) > _MOST_MEANS and (most := max(curve.count or [1])) > 1
    ):  # darker where there are more rows
        alpha = [0.25 + 0.7 * math.log(count, most) for count in curve.count or ()]
    axes.scatter(
        curve.x,
        curve.y,
        s=28 if few else 4 if total > 2_000 else 12,
        alpha=alpha,
        linewidths=0,
        rasterized=total > _MOST_VECTOR_POINTS,
        **_style(layer, _POINTS),
    )


def _line(axes: Any, layer: Layer) -> None:
    curve, style = layer.curve, _style(layer, _LINE)
    dashes = _DASHES[(layer.series or 0) % len(_DASHES)]
    axes.plot(curve.x, curve.y, linewidth=1.8, linestyle=dashes, **style)
    if curve.low is not None:
        axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.2, lw=0)


def _estimates(axes: Any, layer: Layer, sideways: bool) -> None:
    curve, style = layer.curve, _style(layer, _LINE)
    if curve.low is not None:
        draw = axes.hlines if sideways else axes.vlines
        draw(curve.x, curve.low, curve.high, color=style["color"], linewidth=1.6)
    marker = _MARKERS[(layer.series or 0) % len(_MARKERS)]
    places = (curve.y, curve.x) if sideways else (curve.x, curve.y)
    axes.plot(*places, marker, markersize=6, markeredgecolor="black", markeredgewidth=0.6, **style)


def _legend_entries(axes: Any, text: Lettering) -> dict[str, Any]:
    entries = {}
    for artist in axes.get_children():
        if label := artist.get_gid():
            entries[text(label)] = artist
            artist.set_gid(None)
    return entries
