"""The fitted curve over a variable's own values, with a line for each level of an interaction.

Each point is its residual plus the height of its line at its x, so the points lie about the line
exactly as the data lie about the whole model.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import where
from olscli.formula.variables import cells_in
from olscli.phrases import figure, listed, pairs
from olscli.questions.averages import Averages, Setting
from olscli.questions.variables import Variable
from olscli.questions.views import ADJUSTED, Spans, View, dated, line_of
from olscli.results.plot import Line
from olscli.sampling.blocks import Block
from olscli.stats import binning
from olscli.stats.arrays import Floats, Ints
from olscli.stats.binning import Points
from olscli.stats.stream import Stream

MOST_LINES = 12
MOST_LEVELS = 100
_CURVE_POINTS, _PANEL_POINTS = 241, 61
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
        middles = (self.values[1:] + self.values[:-1]) / 2
        return (own > middles[:, None]).sum(axis=0, dtype=np.int8).astype(np.intp)


class Curves:
    """The lines of a fit over x. Each is a series, numbered as in `View`."""

    def __init__(self, averages: Averages, x: Variable) -> None:
        self.averages, self.fit, self.x = averages, averages.fit, x
        self.others = [v for v in averages.variables if v != x and not _follows(v, x)]
        self.partners = [_partner(averages, v) for v in averages.partners(x) if v in self.others]
        self.caption = "the fitted mean"
        if math.prod(len(partner.values) for partner in self.partners) > MOST_LINES:
            names = listed(partner.variable.name for partner in self.partners)
            self.caption += f" over all of {names} (too many lines to draw)"
            self.partners = []
        self.choices = list(product(*(range(len(partner.values)) for partner in self.partners)))
        self.grids = self._grids()
        try:
            rows = averages.rows([*map(self._setting, self.grids)])
        except DataError as error:
            raise DataError(
                f"The curve over {x.name} has a gap: {error} Draw another variable with --term, "
                "or use --kind coefficients."
            ) from None
        self.rows = dict(zip(self.grids, rows, strict=True))
        self.heights = {key: self._height(key, rows) for key, rows in self.rows.items()}
        if self._gaps_are_absorbed():
            self.caption += ", each through one point since the data cannot tell their heights"
            means = self.fit.spread.means[:, None]
            with np.errstate(invalid="ignore"):
                moved = {key: rows - rows[:, -1:] + means for key, rows in self.rows.items()}
            self.heights = {key: self._height(key, rows) for key, rows in moved.items()}

    def observed(self, block: Block) -> Points:
        series = block.group
        for partner in self.partners:
            before = 0 if series is None else series * len(partner.values)
            series = before + partner.nearest(block)
        return Points(
            _values(self.x, block), block.values[self.fit.model.y.slot], block.weights, series
        )

    def adjusted(self) -> Stream[Points] | None:
        """None if the lines are the whole model, so that the data need no adjustment.

        The terms of x and of the levels are taken from each row, and the rest read off the grid.
        """
        fit, equation, lines = self.fit, self.fit.equation, len(self.choices)
        exact = [partner.variable for partner in self.partners if partner.variable.levels]
        averaged = {term for v in self.others if v not in exact for term in self.averages.terms(v)}
        if not (averaged or fit.absorbed):
            return None
        controls = fit.solution.coefficients * [c.term in averaged for c in fit.design.columns]
        own, rest = fit.solution.coefficients - controls, {}
        for key, grid in self.grids.items():
            with np.errstate(invalid="ignore"):
                left = self.heights[key][0] - self.rows[key][key // lines, :-1] @ own[key // lines]
            rest[key] = grid, left
        rest_at = binning.interpolation(rest)

        def place(block: Block) -> Points:
            points, raw = self.observed(block), equation.raw(block)
            if fit.absorbed:
                return points._replace(y=equation.residuals(block) + raw.dot(own) + rest_at(points))
            return points._replace(y=points.y - raw.dot(controls) + rest_at(points))

        return equation.sized(self.averages.sample.blocks).map(place)

    def lines(self, spans: Spans) -> dict[int, Line]:
        found = {}
        for key, (low, high) in spans.items():
            grid = self.grids[key]
            shown = np.abs(grid - np.clip(grid, low, high)) <= np.ptp(grid[:2]) / 2
            label = pairs({p.variable.name: p.names[at] for p, at in self._choice(key)})
            found[key] = line_of(grid[shown], self.heights[key][:, shown], label or None)
        return found

    def _choice(self, key: int) -> list[tuple[Partner, int]]:
        return list(zip(self.partners, self.choices[key % len(self.choices)], strict=True))

    def _grids(self) -> dict[int, Floats]:
        """For each series, even steps over its own values of x."""
        x = self.x
        ends = binning.ranges(self.averages.sample.blocks.map(self.observed))
        if x.levels:
            return dict.fromkeys(ends, np.arange(len(x.levels), dtype=float))
        points = _CURVE_POINTS if len(ends) <= MOST_LINES else _PANEL_POINTS
        return {key: np.linspace(low, high, points) for key, (low, high) in ends.items()}

    def _setting(self, key: int) -> Setting:
        """Its grid, and then the point through which the lines go if they must be pinned."""
        ends = np.array([grid[[0, -1]] for grid in self.grids.values()])
        grid = np.append(self.grids[key], 0 if self.x.levels else (ends.min() + ends.max()) / 2)
        fixed = {p.variable: np.full(len(grid), p.values[at]) for p, at in self._choice(key)}
        return Setting(
            {
                v: [v.levels[int(code)] for code in each] if v.categorical and v.levels else each
                for v, each in ({self.x: grid} | fixed).items()
            }
        )

    def _height(self, key: int, rows: Floats) -> Floats:
        """The line, and the two edges of its band."""
        line, group = self.averages.fitted(rows), key // len(self.choices)
        found = np.array([line.estimate, line.ci_low, line.ci_high])[:, group]
        # A level that this group lacks has no coefficient, and would pass for the reference.
        counts, columns = self.fit.counts.levels, self.fit.design.columns
        absent = [any(not counts[k][group, at] for k, at in c.levels.items()) for c in columns]
        return np.where(rows[group][:, absent].any(axis=1), np.nan, found)[:, :-1]

    def _gaps_are_absorbed(self) -> bool:
        """The effects may take up the gaps between the lines, and leave only their shapes."""
        return bool(self.fit.absorbed and self.partners) and (
            any(self.averages.absorbed(partner.variable).any() for partner in self.partners)
            or not all(map(_is_known, self.heights.values()))
        )


def curve_view(averages: Averages, x: Variable) -> View:
    fit, sample, y = averages.fit, averages.sample, averages.fit.model.y
    if len(x.levels or ()) > MOST_LEVELS:
        raise UsageError(
            f"{x.name} has {len(x.levels or ()):,} levels, and a picture holds {MOST_LEVELS}. "
            "Draw another variable with --term, or fewer rows with --where."
        )
    for variable in (x, *averages.partners(x)):
        if (
            not variable.categorical
            and variable.slot is not None
            and sample.tally.gaps[variable.slot]
        ):
            raise UsageError(
                f"{variable.name} is missing in some rows that the model uses, so they have no "
                "place in the picture. Leave them out with "
                f"--where 'not missing({variable.node.text})'."
            )
    curves = Curves(averages, x)
    adjusted, lines = curves.adjusted(), len(curves.choices)
    known = [key // lines for key, line in curves.heights.items() if _is_known(line)]
    return View(
        f"{y.name} against {x.name}{ADJUSTED * bool(adjusted)}",
        x.name,
        y.name + " (adjusted)" * bool(adjusted),
        adjusted or sample.blocks.map(curves.observed),
        curves.lines,
        [curves.caption] * len(fit.n),
        dated(sample, y=y.node) + ([] if x.levels else dated(sample, x=x.node)),
        x.levels or (),
        lines,
        where(
            ~np.isin(np.arange(len(fit.n)), known) | averages.absorbed(x),
            f"The data cannot tell how {y.name} moves with {x.name} alone, since it is "
            "collinear with other terms or effects. --kind coefficients draws the estimates.",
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
    return {cell.key for cell in cells_in(variable.node)} == {x.node.key}


def _partner(averages: Averages, variable: Variable) -> Partner:
    if variable.levels:
        return Partner(variable, np.arange(len(variable.levels), dtype=float), variable.levels)
    points = averages.sample.blocks.map(lambda b: Points(v := _values(variable, b), v))
    sample = binning.extents(points, averages.fit.n.sum(keepdims=True))[0].sample[0]
    found = np.unique(np.percentile(sample, _PERCENTILES, method="inverted_cdf"))
    if dated(averages.sample, x=variable.node):
        values = np.unique(np.floor(found))
        return Partner(variable, values, values.astype("datetime64[D]").astype(str).tolist())
    # Each line is at the very number that labels it.
    spelt = ([figure(value, digits) for value in found] for digits in range(3, 18))
    names = next(names for names in spelt if len(set(names)) == len(found))
    return Partner(variable, np.array(names, float), names)
