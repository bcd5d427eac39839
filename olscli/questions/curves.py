"""The fitted curve over a variable's own values, with a line for each level of an interaction.

Each point is its residual plus the height of its line at its x, so the points lie about the line
exactly as the data lie about the whole model.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.fit import where
from olscli.formula.variables import CELLS, parts
from olscli.phrases import figure, listed
from olscli.questions.averages import Averages, Setting
from olscli.questions.variables import Variable
from olscli.questions.views import ADJUSTED, Spans, View, dated, line_of
from olscli.results.plot import Line
from olscli.sampling.blocks import Block
from olscli.stats import binning
from olscli.stats.arrays import Floats, Ints, ratio, times
from olscli.stats.binning import Points
from olscli.stats.stream import Stream

MOST_LINES = 12
MOST_LEVELS = 100
_CURVE_POINTS = 241
_PERCENTILES = (10, 50, 90)


class Partner(NamedTuple):
    """A variable that interacts with x, and the values that get a line."""

    variable: Variable
    values: Floats  # codes, for a category
    names: Sequence[str]

    def nearest(self, block: Block) -> Ints:
        own = _values(self.variable, block)
        if self.variable.levels:
            return own.astype(np.intp)
        return np.searchsorted((self.values[1:] + self.values[:-1]) / 2, own)


def curve_view(averages: Averages, x: Variable) -> View:
    fit, sample, y = averages.fit, averages.sample, averages.fit.model.y
    if len(x.levels or ()) > MOST_LEVELS:
        raise UsageError(
            f"{x.name} has {len(x.levels or ()):,} levels, and a picture holds {MOST_LEVELS}. "
            "Draw another variable with --term, or fewer rows with --where."
        )
    others = [v for v in averages.variables if v != x and not _follows(v, x)]
    partners = [_partner(averages, v) for v in averages.partners(x) if v in others]
    caption = "the fitted mean"
    if math.prod(len(partner.values) for partner in partners) > MOST_LINES:
        names = listed(partner.variable.name for partner in partners)
        caption, partners = f"{caption} over all of {names} (too many lines to draw)", []
    choices = list(product(*(range(len(partner.values)) for partner in partners)))
    labels = [
        ", ".join(f"{p.variable.name} = {p.names[at]}" for p, at in zip(partners, c, strict=True))
        for c in choices
    ]

    def observed(block: Block) -> Points:
        series = block.group
        for partner in partners:
            series = partner.nearest(block) + (
                0 if series is None else series * len(partner.values)
            )
        return Points(_values(x, block), block.values[y.slot], block.weights, series)

    grids = _grids(averages, x, sample.blocks.map(observed))
    rows, heights, pinned = _heights(averages, x, partners, choices, grids)
    caption += ", each line through one point since the data cannot tell their heights" * pinned

    # The terms of x and of the levels are taken from each row, and the rest read off the grid.
    exact = [partner.variable for partner in partners if partner.variable.levels]
    averaged = {term for v in others if v not in exact for term in averages.terms(v)}
    own = fit.solution.coefficients * [column.term not in averaged for column in fit.design.columns]
    rest = np.zeros((len(fit.n) * len(choices), len(next(iter(grids.values())))))
    start, step = np.zeros((2, len(rest)))
    for key, grid in grids.items():
        with np.errstate(invalid="ignore"):
            left = heights[key][0] - times(rows[key], own[key // len(choices)])
        if (known := np.isfinite(left)).any():
            rest[key] = np.interp(grid, grid[known], left[known])
        start[key], step[key] = grid[0], (grid[-1] - grid[0]) / max(len(grid) - 1, 1)
    rise, per_step, equation = np.diff(rest, append=0), ratio(1, step, 0.0), fit.equation

    def adjusted(block: Block) -> Points:
        points = observed(block)
        key: Any = 0 if points.series is None else points.series
        place = (points.x - start[key]) * per_step[key]
        before = np.minimum(place.astype(np.intp), max(rest.shape[1] - 2, 0))
        at = before + key * rest.shape[1]
        height = equation.raw(block).dot(own) + rest.take(at) + rise.take(at) * (place - before)
        return points._replace(y=equation.residuals(block) + height)

    def lines(spans: Spans) -> dict[int, Line]:
        found = {}
        for key, (low, high) in spans.items():
            grid, label = grids[key], labels[key % len(choices)] or None
            shown = np.abs(grid - np.clip(grid, low, high)) <= step[key] / 2
            found[key] = line_of(grid[shown], heights[key][:, shown], label)
        return found

    known_in = {key // len(choices) for key in grids if _is_known(heights[key])}
    adjust = bool(averaged or fit.absorbed)
    return View(
        f"{y.name} against {x.name}{ADJUSTED * adjust}",
        x.name,
        y.name + " (adjusted)" * adjust,
        equation.sized(sample.blocks).map(adjusted) if adjust else sample.blocks.map(observed),
        lines,
        [caption] * len(fit.n),
        dated(sample, y=y.node, **({} if x.levels else {"x": x.node})),
        x.levels or (),
        len(choices),
        where(
            ~np.isin(np.arange(len(fit.n)), list(known_in)),
            f"The data cannot tell how {y.name} moves with {x.name} alone, since a term is "
            "collinear. --kind coefficients draws what was estimated.",
        ),
    )


def _is_known(line: Floats) -> bool:
    """Even a line that the data cannot identify is known where it passes through the means."""
    return bool(np.isfinite(line[0]).sum() > 1)


def _values(variable: Variable, block: Block) -> Floats:
    assert variable.slot is not None
    if variable.categorical:
        return block.codes[variable.slot].astype(float)
    return block.values[variable.slot]


def _follows(variable: Variable, x: Variable) -> bool:
    """Whether x decides it, as age decides I(age > 40)."""
    return {part.key for part in parts(variable.node) if part.op in CELLS} == {x.node.key}


def _partner(averages: Averages, variable: Variable) -> Partner:
    if variable.levels:
        return Partner(variable, np.arange(len(variable.levels), dtype=float), variable.levels)
    points = averages.sample.blocks.map(lambda b: Points(v := _values(variable, b), v))
    sample = binning.extents(points, averages.fit.n.sum(keepdims=True))[0].sample[0]
    found = np.unique(np.nanpercentile(sample, _PERCENTILES, method="inverted_cdf"))
    if dated(averages.sample, x=variable.node):
        values = np.unique(np.floor(found))
        return Partner(variable, values, values.astype("datetime64[D]").astype(str).tolist())
    # Each line is at the very number that labels it.
    spelt = ([figure(value, digits) for value in found] for digits in range(3, 18))
    names = next(names for names in spelt if len(set(names)) == len(found))
    return Partner(variable, np.array(names, float), names)


def _grids(averages: Averages, x: Variable, points: Stream[Points]) -> dict[int, Floats]:
    """For each series, even steps over its own values of x."""
    ends: dict[int, Floats] = binning.by_series(
        points, lambda _, part: np.array([-part.x.min(), part.x.max()]), np.maximum
    )
    if np.isnan([*ends.values()]).any():
        raise UsageError(
            f"{x.name} is missing in some rows that the model uses, so they have no place on its "
            f"axis. Leave them out with --where 'not missing({x.node.text})'."
        )
    return {
        key: np.arange(len(x.levels), dtype=float)
        if x.levels
        else np.linspace(-low, high, _CURVE_POINTS)
        for key, (low, high) in ends.items()
    }


def _heights(
    averages: Averages,
    x: Variable,
    partners: list[Partner],
    choices: list[tuple[int, ...]],
    grids: dict[int, Floats],
) -> tuple[dict[int, Floats], dict[int, Floats], bool]:
    """Each series' mean rows; its line and band; and whether the lines had to be pinned."""
    fit = averages.fit
    ends = np.array([grid[[0, -1]] for grid in grids.values()])
    pin = 0.0 if x.levels else (ends.min() + ends.max()) / 2

    def setting(key: int) -> Setting:
        grid = np.append(grids[key], pin)
        chosen = zip(partners, choices[key % len(choices)], strict=True)
        values = {x: grid} | {p.variable: np.full(len(grid), p.values[at]) for p, at in chosen}
        return Setting(
            {
                v: [v.levels[int(code)] for code in each] if v.categorical and v.levels else each
                for v, each in values.items()
            }
        )

    every = dict(zip(grids, averages.rows([*map(setting, grids)]), strict=True))

    def fitted(pinned: bool) -> dict[int, Floats]:
        found = {}
        for key, rows in every.items():
            with np.errstate(invalid="ignore"):
                line = averages.fitted(
                    rows - rows[:, -1:] + fit.spread.means[:, None] if pinned else rows
                )
            found[key] = np.array([line.estimate, line.ci_low, line.ci_high])[
                :, key // len(choices), :-1
            ]
        return found

    # The effects may take up the gap between the lines, and leave only their shapes.
    alone = {f.name for term in fit.model.terms if len(term) == 1 for f in term}
    heights = fitted(False)
    pinned = bool(fit.absorbed and partners) and (
        any(partner.variable.name not in alone for partner in partners)
        or not all(map(_is_known, heights.values()))
    )
    own = {key: rows[key // len(choices), :-1] for key, rows in every.items()}
    return own, fitted(True) if pinned else heights, pinned
