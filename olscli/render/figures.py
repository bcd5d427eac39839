"""Figures for a paper, drawn by matplotlib. They need the `plot` extra."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from olscli.errors import import_extra
from olscli.phrases import percent
from olscli.render.terminal import printable
from olscli.results.plot import Plot
from olscli.results.simulate import Simulation

_POINTS, _LINE = "#2f6690", "#c8452b"
_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # A name with dollar signs is still a name.
}


def require() -> Any:
    return import_extra("matplotlib", "plot", "Writing a figure")


@contextmanager
def _axes(out: IO[bytes], format_: str, legend_columns: int) -> Iterator[Any]:
    with require().rc_context(_STYLE):
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4, 4.2), layout="constrained")
        yield figure.subplots()
        figure.legend(loc="outside lower left", ncols=legend_columns, fontsize=9)
        figure.savefig(out, format=format_, dpi=200)


def write_plot(plot: Plot, out: IO[bytes], format_: str) -> None:
    points, line = plot.points, plot.line
    with _axes(out, format_, 1) as axes:
        many, counts = len(points.x) > 2_000, (points.count or [1])
        style: dict[str, Any] = {"color": _POINTS, "alpha": 0.8 if len(points.x) < 100 else 0.45}
        if plot.kind != "means" and max(counts) > 1:  # darker where there are more rows
            style = {"c": counts, "norm": "log", "cmap": "Blues", "vmin": max(counts) ** -0.8}
        size = 4 if many else 30 if len(points.x) < 100 else 14
        axes.scatter(points.x, points.y, s=size, linewidths=0, rasterized=many, **style)
        axes.plot(line.x, line.y, color=_LINE, linewidth=1.5, label=plot.caption)
        if line.low is not None:
            band = f"{percent(plot.level, 6)} confidence band"
            axes.fill_between(
                line.x,
                line.low,
                line.high,
                color=_LINE,
                alpha=0.2,
                linewidth=0,
                label=band,
            )
        axes.set_title(textwrap.fill(printable(plot.title), 70))
        axes.set(xlabel=printable(plot.x_label), ylabel=printable(plot.y_label))


def write_simulation(simulation: Simulation, out: IO[bytes], format_: str) -> None:
    with _axes(out, format_, 4) as axes:
        for run in simulation.runs:
            x, counts = run.histogram.x, run.histogram.y
            step = x[1] - x[0]
            density = [count / simulation.reps / step for count in counts]
            edges = [x[0] - step / 2, *(middle + step / 2 for middle in x)]
            axes.stairs(density, edges, fill=True, alpha=0.55, label=f"n = {run.n:,}")
        axes.axvline(simulation.slope.true, color=_LINE, linewidth=1.5, label="true slope")
        title = f"The OLS slope in {simulation.reps:,} simulated samples (seed {simulation.seed})"
        axes.set(title=title, xlabel="estimated slope", ylabel="density")
