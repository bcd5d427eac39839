"""`plot`: a fit reduced to the points and the line that a picture needs."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.model import Model, estimate
from olscli.estimation.study import open_study
from olscli.estimation.variance import Variance, variance_of
from olscli.phrases import figure, listed, quoted
from olscli.questions.fit import single_fit
from olscli.reading.names import folded
from olscli.results import SCHEMA_VERSION, Curve, Plot
from olscli.sampling.blocks import Block
from olscli.spec import Data, Spec
from olscli.stats import binning, inference
from olscli.stats.arrays import Floats
from olscli.stats.stream import Stream

_LINE_POINTS = 61


class View(NamedTuple):
    """Where each row stands in the picture."""

    title: str
    x_label: str
    y_label: str
    points: Stream[binning.Points]


def plot(data: Data, spec: Spec, kind: str, term: str | None, bins: int) -> Plot:
    model = estimate(open_study(data, [spec], keep=True))
    variance = variance_of(model)
    fit = single_fit(model, variance)
    n, caption = fit["n"], f"n = {fit['n']:,}"
    if kind in ("residuals", "qq"):
        view = _residual_view(model)
        caption = f"{'normal, through the quartiles' if kind == 'qq' else 'zero'}; {caption}"
    else:
        at = _column(model, term)
        view = _partial_view(model, at)
        slope = fit["coefficients"][model.design.names[at]]
        caption = (
            f"slope {figure(slope['estimate'])} (std. error {figure(slope['std_error'])}), "
            f"{caption}"
        )
    extent = binning.extent(view.points, n)
    if kind == "qq":
        view = View("Normal Q-Q plot", "normal quantile", "residual", view.points)
        shares, residuals = extent.quantiles(n)
        normal = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
        points = Curve(x=normal.tolist(), y=residuals.tolist())
        # As in R, the line goes through the quartiles.
        low, high = np.quantile(extent.sample[1], [0.25, 0.75])
        ends = normal[[0, -1]]
        heights = (low + high) / 2 + ends * (high - low) / (2 * NormalDist().inv_cdf(0.75))
        line = Curve(x=ends.tolist(), y=heights.tolist())
    else:
        means = kind == "means"
        x, y, count = (
            binning.means(view.points, extent, bins)
            if means
            else binning.scatter(view.points, extent, n)
        )
        points = Curve(x=x.tolist(), y=y.tolist(), count=count.tolist())
        if means:
            view = view._replace(title=f"Means of {view.title}, in {len(x)} bins")
        elif len(x) < n:
            caption += f", binned to {len(x):,} points"
        span = (x[0], x[-1]) if means and len(x) > 1 else (extent.low[0], extent.high[0])
        grid = np.linspace(*span, _LINE_POINTS)
        line = (
            Curve(x=list(map(float, span)), y=[0.0, 0.0])
            if kind == "residuals"
            else _line(model, variance, at, grid)
        )
    return Plot(
        schema_version=SCHEMA_VERSION, kind=kind, title=view.title, x_label=view.x_label,
        y_label=view.y_label, caption=caption, level=fit["level"], n=n, points=points, line=line,
        notes=fit["notes"],
    )  # fmt: skip


def _column(model: Model, term: str | None) -> int:
    names, kept = model.design.names, np.flatnonzero(model.solution.kept[0, 1:]) + 1
    if not len(kept):
        raise UsageError("This plot needs an --x. Without one, there is --kind qq.")
    if term is None:
        return int(kept[0])
    for wanted in (term, f"log({term})"):  # Under --log-x, a term may go by its column's name.
        for at in kept.tolist():
            if folded(names[at]) == folded(wanted):
                return at
    raise DataError(
        f"The model has no term {quoted(term)}. It has {listed(names[at] for at in kept)}."
    )


def _has_controls(model: Model) -> bool:
    return bool(model.absorbed) or model.solution.kept[0, 1:].sum() > 1


def _centre(model: Model) -> Floats:
    """The point that a partial plot is drawn around."""
    return model.spread.means[0] * model.sums.constant[0]


def _residual_view(model: Model) -> View:
    equation, y = model.equation, model.blueprint.y.slot

    def place(block: Block) -> binning.Points:
        residuals = equation.residuals(block)
        scaled = residuals if block.weights is None else residuals * np.sqrt(block.weights)
        return block.values[y] - residuals, scaled, None

    label = "weighted residual" if model.blueprint.spec.weights else "residual"
    fitted = f"fitted {model.design.names[-1]}"
    return View("Residuals against fitted values", fitted, label, model.row_blocks.map(place))


def _partial_view(model: Model, at: int) -> View:
    """With controls, what they leave of x and of y (Frisch-Waugh), plus the means."""
    equation, solution, names = model.equation, model.solution, model.design.names
    x, y, centre = names[at], names[-1], _centre(model)
    if not _has_controls(model):
        chosen, slot = np.eye(len(names))[[at]], model.blueprint.y.slot

        def plain(block: Block) -> binning.Points:
            return equation.raw(block).dot(chosen), block.values[slot], block.weights

        return View(f"{y} against {x}", x, y, model.blocks.map(plain))
    leftover = solution.bread[:, at] / solution.bread[0, at, at]

    def partial(block: Block) -> binning.Points:
        rows = equation.rows(block)
        across = rows.dot(leftover)
        up = rows.dot(solution.residual) + solution.coefficients[0, at] * across
        return across + centre[at], up + centre[-1], block.weights

    title = f"{y} against {x}, holding the other terms fixed"
    return View(title, f"{x} (partial)", f"{y} (partial)", model.row_blocks.map(partial))


def _line(model: Model, variance: Variance, at: int, grid: Floats) -> Curve:
    """The fitted mean as one term moves and the others stay at their means, with its band."""
    solution, centre = model.solution, _centre(model)
    weights = np.tile(centre * (not model.absorbed), (1, len(grid), 1))
    weights[0, :, at] += grid - centre[at]
    found = inference.combinations(
        solution, variance.covariance, weights, model.blueprint.spec.inference.level
    )
    offset = centre[-1] * bool(model.absorbed)
    y, low, high = ((v[0] + offset).tolist() for v in (found.estimate, found.ci_low, found.ci_high))
    return Curve(x=grid.tolist(), y=y, low=low, high=high)
