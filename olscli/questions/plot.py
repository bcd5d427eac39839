"""`plot`: a fit reduced to the points and the line that a picture needs."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.estimation.samples import expanded
from olscli.phrases import figure, listed, quoted
from olscli.questions.summary import summary_of
from olscli.reading.names import folded
from olscli.results import Curve
from olscli.results.plot import Plot
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats import binning
from olscli.stats.arrays import Floats
from olscli.stats.stream import Stream

_LINE_POINTS = 61


class View(NamedTuple):
    """Where each row stands in the picture."""

    title: str
    x_label: str
    y_label: str
    points: Stream[binning.Points]


def plot(fit: Fit, sample: Sample, kind: str, term: str | None, bins: int) -> Plot:
    summary, sample = summary_of(fit, sample), expanded(sample)
    n, caption = summary.n, f"n = {summary.n:,}"
    if kind in ("residuals", "qq"):
        view = _residual_view(fit, sample)
        caption = f"{'normal, through the quartiles' if kind == 'qq' else 'zero'}; {caption}"
    else:
        at = _column(fit, term)
        view = _partial_view(fit, sample, at)
        slope = summary.coefficients[fit.design.names[at]]
        caption = (
            f"slope {figure(slope.estimate)} (std. error {figure(slope.std_error)}), {caption}"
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
            else _line(fit, at, grid)
        )
    return Plot( kind=kind, title=view.title, x_label=view.x_label,
        y_label=view.y_label, caption=caption, level=summary.level, n=n, points=points, line=line,
        notes=summary.notes,
    )  # fmt: skip


def _column(fit: Fit, term: str | None) -> int:
    names, kept = fit.design.names, np.flatnonzero(fit.solution.kept[0, 1:]) + 1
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


def _has_controls(fit: Fit) -> bool:
    return bool(fit.absorbed) or fit.solution.kept[0, 1:].sum() > 1


def _centre(fit: Fit) -> Floats:
    """The point that a partial plot is drawn around."""
    return fit.spread.means[0] * fit.sums.constant[0]


def _residual_view(fit: Fit, sample: Sample) -> View:
    equation, y = fit.equation, fit.model.y.slot

    def place(block: Block) -> binning.Points:
        residuals = equation.residuals(block)
        scaled = residuals if block.weights is None else residuals * np.sqrt(block.weights)
        return block.values[y] - residuals, scaled, None

    label = "weighted residual" if fit.model.spec.weights else "residual"
    fitted = f"fitted {fit.design.names[-1]}"
    return View(
        "Residuals against fitted values",
        fitted,
        label,
        fit.equation.sized(sample.blocks).map(place),
    )


def _partial_view(fit: Fit, sample: Sample, at: int) -> View:
    """With controls, what they leave of x and of y (Frisch-Waugh), plus the means."""
    equation, solution, names = fit.equation, fit.solution, fit.design.names
    x, y, centre = names[at], names[-1], _centre(fit)
    if not _has_controls(fit):
        chosen, slot = np.eye(len(names))[[at]], fit.model.y.slot

        def plain(block: Block) -> binning.Points:
            return equation.raw(block).dot(chosen), block.values[slot], block.weights

        return View(f"{y} against {x}", x, y, sample.blocks.map(plain))
    leftover = solution.bread[:, at] / solution.bread[0, at, at]

    def partial(block: Block) -> binning.Points:
        rows = equation.rows(block)
        across = rows.dot(leftover)
        up = rows.dot(solution.residual) + solution.coefficients[0, at] * across
        return across + centre[at], up + centre[-1], block.weights

    title = f"{y} against {x}, holding the other terms fixed"
    return View(
        title, f"{x} (partial)", f"{y} (partial)", fit.equation.sized(sample.blocks).map(partial)
    )


def _line(fit: Fit, at: int, grid: Floats) -> Curve:
    """The fitted mean as one term moves and the others stay at their means, with its band."""
    centre = _centre(fit)
    weights = np.tile(centre * (not fit.absorbed), (1, len(grid), 1))
    weights[0, :, at] += grid - centre[at]
    found = fit.combinations(weights)
    offset = centre[-1] * bool(fit.absorbed)
    y, low, high = ((v[0] + offset).tolist() for v in (found.estimate, found.ci_low, found.ci_high))
    return Curve(x=grid.tolist(), y=y, low=low, high=high)
