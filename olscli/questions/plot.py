"""`plot`: a fit reduced to the points and the lines that a picture needs."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
from msgspec.structs import replace

from olscli.errors import DataError, UsageError
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit
from olscli.estimation.model import Term
from olscli.estimation.samples import expanded
from olscli.formula.terms import LOG_UNITS
from olscli.phrases import listed, pairs, quoted
from olscli.questions.account import accounts
from olscli.questions.averages import Averages
from olscli.questions.coefficients import left_out
from olscli.questions.curves import curve_view
from olscli.questions.naming import Naming
from olscli.questions.variables import Variable
from olscli.questions.views import View, dated, has_controls, residual_view, straight_view
from olscli.results.fit import Failure
from olscli.results.plot import Dots, Line, Plot
from olscli.sampling.sample import Sample
from olscli.stats import binning
from olscli.stats.binning import Extent

MOST_PANELS = 36
BINS = 20
OF_RESIDUALS = ("residuals", "qq")

_WITHIN = ", with errors relative to the mean row"
_INSTRUMENTED = ", by two-stage least squares, so it need not follow the points"

Drawn = dict[int, tuple[Dots, Line]]  # by series


def plots(
    fit: Fit,
    sample: Sample,
    kind: str,
    term: str | None = None,
    bins: int | None = None,
    title: str | None = None,
) -> list[Plot | Failure]:
    """One for each --by group. Unless it is of the residuals, the spec must keep `variables`."""
    present = np.flatnonzero(fit.n)
    if len(present) > MOST_PANELS:
        raise UsageError(
            f"There are {len(present):,} groups, and a picture holds {MOST_PANELS}. Choose some "
            "with --where, or draw their slopes with --kind coefficients."
        )
    whole, (fit, rows), notes = fit, _without_empty_groups(fit, sample), []
    rows = expanded(rows)
    if kind in OF_RESIDUALS:
        view = residual_view(fit, rows)
    else:
        averages = Averages(fit, rows)
        view, notes = _view(averages, term, kind == "curve"), averages.notes
    failures = {int(present[at]): why for at, why in view.failures.items()}
    listing = list(accounts(whole.failing(failures), sample))
    boxes = binning.extents(view.points, np.repeat(fit.n, view.per_group))
    if kind == "qq":
        view = view._replace(
            title="Normal Q-Q plot",
            x_label="normal quantile",
            captions=["normal, through the quartiles"] * len(fit.n),
            dates=(),
        )
    drawn = _quantiles(view, boxes) if kind == "qq" else _binned(view, boxes, kind, bins)

    def plot(group: int, account: dict[str, Any]) -> Plot:
        own = [pair for key, pair in drawn.items() if key // view.per_group == group]
        n, points, lines = account["n"], _joined([dots for dots, _ in own]), [x for _, x in own]
        caption, heading = view.captions[group], view.title
        if kind not in OF_RESIDUALS:
            caption += _INSTRUMENTED * bool(fit.model.endogenous)
            banded = any(line.low for line in lines)
            caption += _WITHIN * bool(fit.absorbed) if banded else ", with no errors for a band"
        caption += f"{';' if kind in OF_RESIDUALS else ','} n = {n:,}"
        if kind == "means":
            heading = f"Means of {heading}, in {max(len(dots.x) for dots, _ in own)} bins"
        elif kind != "qq" and len(points.x) < n:
            caption += f", binned to {len(points.x):,} points"
        return Plot(
            group=account["group"],
            kind=kind,
            title=heading if title is None else title,
            x_label=view.x_label,
            y_label=view.y_label,
            caption=caption,
            level=account["level"],
            n=n,
            points=points,
            line=None if lines[0].label else lines[0],
            lines=lines if lines[0].label else None,
            x_levels=list(view.levels) or None,
            dates=sorted(view.dates) or None,
            notes=account["notes"] + notes,
        )

    return [
        replace(each, notes=[left_out(pairs(each.group), each)])
        if isinstance(each, Failure)
        else plot(int(np.searchsorted(present, group)), each)
        for group, each in listing
    ]


def _without_empty_groups(fit: Fit, sample: Sample) -> tuple[Fit, Sample]:
    """--where may have chosen a few of a great many groups, and each would cost a curve."""
    if (filled := fit.n > 0).all():
        return fit, sample
    number = np.maximum(np.cumsum(filled) - 1, 0)
    sample = sample._replace(
        blocks=sample.blocks.map(lambda block: block._replace(group=number[block.group])),
        keys={at: key._replace(group=number[key.group]) for at, key in sample.keys.items()},
        singletons=sample.singletons[filled],
    )
    return estimate(fit.model, sample), sample


def _view(averages: Averages, term: str | None, curved: bool) -> View:
    """A term that is straight and stands alone is drawn against what the controls leave of it."""
    fit, sample = averages.fit, averages.sample
    kept = [int(at) + 1 for at in np.flatnonzero(fit.solution.kept[:, 1:].any(axis=0))]
    columns = {fit.design.names[at]: at for at in kept}
    estimated = {fit.design.columns[at].term for at in kept}
    variables = {v.name: v for v in averages.variables if estimated & {*averages.terms(v)}}
    if not variables:
        raise UsageError("This plot needs an --x. Without one, there is --kind qq.")
    valid = not (fit.model.endogenous and has_controls(fit))  # It would show the slope of OLS.
    if term is None or (name := Naming(variables).find(term)):
        x = _first(averages, [*variables.values()]) if term is None else variables[str(name)]
        straight = valid and not curved and _straight(averages, x)
        if straight and straight[0].name in columns:
            return straight_view(fit, sample, columns[straight[0].name])
        return curve_view(averages, x)
    if (name := Naming(columns).find(term)) is None:
        raise DataError(
            f"The model has no term {quoted(term)} with an estimate. It has "
            f"{listed(dict.fromkeys([*variables, *columns]))}."
        )
    if curved or not valid:
        why = "--kind curve" if curved else "With instruments and controls, a plot"
        raise UsageError(f"{why} runs over a variable's own values: one of {listed(variables)}.")
    return straight_view(fit, sample, columns[name])


def _first(averages: Averages, variables: list[Variable]) -> Variable:
    """Or the first that is instrumented. A category yields to a number that it interacts with."""
    endogenous = {*averages.fit.model.endogenous}
    first = min(variables, key=lambda v: not endogenous & {*averages.terms(v)})
    return min([first, *averages.partners(first)], key=lambda v: bool(v.levels))


def _straight(averages: Averages, x: Variable) -> Term:
    """The one term that x enters, if that is x itself or the log in a log-log model."""
    (term, *others), fit = averages.terms(x), averages.fit
    if others or term[1:] or x.levels or (dated(averages.sample, x=x.node) and has_controls(fit)):
        return ()
    form = averages.forms[term[0]]
    in_logs = form.op in LOG_UNITS and fit.model.y.node.op in LOG_UNITS
    return term if (form.args[0] if in_logs else form).key == x.node.key else ()


def _binned(view: View, boxes: Mapping[int, Extent], kind: str, bins: int | None) -> Drawn:
    spans = {key: (float(box.low[0]), float(box.high[0])) for key, box in boxes.items()}
    if kind == "means":
        levels = np.arange(1, len(view.levels)) - 0.5
        if bins and bins < len(view.levels):
            raise UsageError(f"Each level of {view.x_label} has its own mean. Leave out --bins.")
        edges = {
            key: levels if view.levels else binning.edges(box, bins or BINS)
            for key, box in boxes.items()
        }
        found = binning.means(view.points, edges)
        spans |= {key: (x[0], x[-1]) for key, (x, _, _) in found.items() if len(x) > 1}
    else:
        found = binning.scatter(view.points, boxes)
    lines = view.lines(spans)
    return {
        key: (Dots(x=x.tolist(), y=y.tolist(), count=count.tolist()), lines[key])
        for key, (x, y, count) in found.items()
    }


def _quantiles(view: View, boxes: Mapping[int, Extent]) -> Drawn:
    """As in R, the line goes through the quartiles."""
    drawn, inverse = {}, NormalDist().inv_cdf
    for key, points in binning.quantiles(view.points, boxes).items():
        normal = list(map(inverse, points.x.tolist()))
        low, high = np.quantile(boxes[key].sample[1], [0.25, 0.75]).tolist()
        ends = [normal[0], normal[-1]]
        heights = [(low + high) / 2 + end * (high - low) / (2 * inverse(0.75)) for end in ends]
        drawn[key] = Dots(x=normal, y=points.y.tolist()), Line(x=ends, y=heights)
    return drawn


def _joined(parts: list[Dots]) -> Dots:
    if len(parts) == 1:
        return parts[0]
    return Dots(
        x=[x for part in parts for x in part.x],
        y=[y for part in parts for y in part.y],
        count=[count for part in parts for count in part.count or ()],
        line=[line for line, part in enumerate(parts) for _ in part.x],
    )
