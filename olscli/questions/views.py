"""Where each row stands in a picture, and the lines through them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from olscli.estimation.fit import Fit, where
from olscli.formula.syntax import Node
from olscli.phrases import figure
from olscli.reading.values.kinds import Kind
from olscli.results.plot import Line
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, ratio
from olscli.stats.binning import Points
from olscli.stats.stream import Stream

Spans = Mapping[int, tuple[float, float]]  # the ends in x of each series

ADJUSTED = ", holding the other terms fixed"
_ENDOGENOUS = " (with instruments, the residuals may trend with the fitted values)"
_LINE_POINTS = 61


class View(NamedTuple):
    """A series is one line of one --by group: number group × `per_group` + line."""

    title: str
    x_label: str
    y_label: str
    points: Stream[Points]
    lines: Callable[[Spans], dict[int, Line]]
    captions: Sequence[str]  # what the line is, in each group
    dates: Sequence[str] = ()
    levels: Sequence[str] = ()
    per_group: int = 1
    failures: Mapping[int, str] = {}


def dated(sample: Sample, **axes: Node) -> list[str]:
    return [axis for axis, node in axes.items() if sample.plan.kind(node) == Kind.DATE]


def line_of(x: Floats, heights: Floats, label: str | None = None) -> Line:
    """From its estimates and their two ends. Without standard errors it has no band."""
    y, low, high = heights
    band = [low.tolist(), high.tolist()] if np.isfinite(low).any() else [None, None]
    return Line(x=x.tolist(), y=y.tolist(), low=band[0], high=band[1], label=label)


def has_controls(fit: Fit) -> bool:
    return bool(fit.absorbed) or fit.solution.kept[:, 1:].sum(axis=1).max() > 1


def residual_view(fit: Fit, sample: Sample) -> View:
    equation, y = fit.equation, fit.model.y

    def place(block: Block) -> Points:
        residuals = equation.residuals(block)
        scaled = residuals if block.weights is None else residuals * np.sqrt(block.weights)
        return Points(block.values[y.slot] - residuals, scaled, None, block.group)

    return View(
        "Residuals against fitted values",
        f"fitted {y.name}",
        "weighted residual" if fit.model.spec.weights else "residual",
        equation.sized(sample.blocks).map(place),
        lambda spans: {key: Line(x=list(span), y=[0.0, 0.0]) for key, span in spans.items()},
        ["zero" + _ENDOGENOUS * bool(fit.model.endogenous)] * len(fit.n),
        dated(sample, x=y.node),
    )


def straight_view(fit: Fit, sample: Sample, at: int) -> View:
    """Of one column of the design. With controls, what they leave of x and of y (Frisch-Waugh),
    plus the means."""
    equation, solution, found = fit.equation, fit.solution, fit.coefficients()
    x, y, centre = fit.design.names[at], fit.model.y, fit.spread.means * fit.sums.constant[:, None]
    factor, *others = fit.design.columns[at].term
    chosen = np.zeros(fit.design.shape)
    chosen[:, at] = 1
    leftover = ratio(solution.bread[:, at], solution.bread[:, at, at, None], 0.0)

    def plain(block: Block) -> Points:
        across = equation.raw(block).dot(chosen)
        return Points(across, block.values[y.slot], block.weights, block.group)

    def partial(block: Block) -> Points:
        rows = equation.rows(block)
        across = rows.dot(leftover)
        up = rows.dot(solution.residual) + rows.pick(solution.coefficients, at) * across
        across, up = across + rows.pick(centre, at), up + rows.pick(centre, -1)
        return Points(across, up, block.weights, block.group)

    def lines(spans: Spans) -> dict[int, Line]:
        """The fitted mean as this term moves and the others stay at their means."""
        grid = np.array(
            [np.linspace(*spans.get(g, (0, 0)), _LINE_POINTS) for g in range(len(fit.n))]
        )
        weights = np.repeat(centre[:, None] * (not fit.absorbed), _LINE_POINTS, axis=1)
        weights[:, :, at] += grid - centre[:, [at]]
        line, offset = fit.combinations(weights), centre[:, -1:] * bool(fit.absorbed)
        heights = np.stack([line.estimate, line.ci_low, line.ci_high], 1) + offset[:, None]
        return {group: line_of(grid[group], heights[group]) for group in spans}

    view = View(
        f"{y.name} against {x}",
        x,
        y.name,
        sample.blocks.map(plain),
        lines,
        [
            f"slope {figure(slope)} (std. error {figure(error)})"
            for slope, error in zip(found.estimate[:, at], found.std_error[:, at], strict=True)
        ],
        dated(sample, y=y.node)
        + ([] if others or factor.categorical else dated(sample, x=factor.node)),
        failures=where(~solution.kept[:, at], f"{x} has no coefficient."),
    )
    if not has_controls(fit):
        return view
    return view._replace(
        title=view.title + ADJUSTED,
        x_label=f"{x} (partial)",
        y_label=f"{y.name} (partial)",
        points=equation.sized(sample.blocks).map(partial),
    )
