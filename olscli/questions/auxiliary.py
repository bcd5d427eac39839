"""Tests that are regressions themselves: RESET, Breusch-Pagan and White."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from olscli.estimation.effects import RowsOf
from olscli.estimation.equation import Products, products_of
from olscli.estimation.fit import Fit
from olscli.questions.dummies import is_dummy
from olscli.results.check import Test
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Mask, ratio
from olscli.stats.distributions import chi2_tail, f_tail
from olscli.stats.moments import Moments, summarise_block
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution

# White's regression has about k²/2 columns.
_MOST_WHITE_TERMS = 15
_UNDEFINED = Test(statistic=math.nan, p=math.nan)


def reset(fit: Fit, sample: Sample) -> Test:
    """F for the square and cube of the fitted values, added to the model."""
    spread, equation, y = fit.spread, fit.equation, fit.model.y.slot
    if not (fit.model.terms and fit.solution.ssr[0]):
        return _UNDEFINED
    # Centring changes nothing but the rounding, as long as the model has a constant.
    centre = spread.means[0, -1] * fit.sums.constant[0]
    scale = math.sqrt(fit.sums.explained[0] / spread.weight[0]) or 1.0

    def rows(block: Block) -> Rows:
        fitted = (block.values[y] - centre - equation.residuals(block)) / scale
        square = fitted * fitted
        return _ending_in(equation.raw(block), [square, square * fitted, block.values[y]])

    solution = _solved(fit, sample, rows, np.append(fit.used, [[True, True]], axis=1), within=True)
    added = int(solution.kept[0, -3:-1].sum())
    df, gain = int(fit.df[0]) - added, (solution.projection[0, -3:-1] ** 2).sum()
    if not added or df < 1:
        return _UNDEFINED
    if not solution.ssr[0]:
        return Test(statistic=math.inf, p=0.0, df=[added, df])
    f = float(gain / added / (solution.ssr[0] / df))
    return Test(statistic=f, p=float(f_tail(f, added, df)), df=[added, df])


def breusch_pagan(fit: Fit, sample: Sample) -> Test:
    """Koenker's n·R², from the squared residuals on the model's terms."""
    equation, used = fit.equation, fit.used.copy()
    used[:, 0] = True

    def rows(block: Block) -> Rows:
        squares = _squared(equation.residuals(block), block)
        return _ending_in(equation.raw(block), [squares])._replace(weights=None)

    return _lagrange(fit, sample, rows, used)


def white(fit: Fit, sample: Sample) -> tuple[Test, bool]:
    """n·R² on the terms, their squares and their products; and whether it was that full form."""
    equation, y = fit.equation, fit.model.y.slot
    terms = (np.flatnonzero(fit.solution.kept[0, 1:]) + 1).tolist()
    full, means = len(terms) <= _MOST_WHITE_TERMS, fit.spread.means[0]
    pairs = [(0, 0)]
    if full:
        columns = fit.design.columns
        # A dummy is its own square, and two levels of one category never occur together.
        pairs = [
            (i, j)
            for (i, a), (j, b) in combinations_with_replacement(enumerate(terms), 2)
            if not (is_dummy(fit, sample, a) if a == b else columns[a].term == columns[b].term)
        ]
    count = len(terms) if full else 1

    def rows(block: Block) -> Rows:
        residuals = equation.residuals(block)
        table = np.empty((count + len(pairs) + 2, len(residuals)))
        table[0], table[-1], base = 1, _squared(residuals, block), table[1 : count + 1]
        if full:
            np.subtract(
                np.asarray(equation.raw(block).densified().dense)[terms],
                means[terms, None],
                out=base,
            )
        else:
            base[0] = block.values[y] - residuals - means[-1]
        for out, (i, j) in zip(table[count + 1 :], pairs, strict=False):
            np.multiply(base[i], base[j], out=out)
        return Rows.of(table)

    return _lagrange(fit, sample, rows, np.ones((1, count + len(pairs) + 2), bool)), full


def _squared(residuals: Floats, block: Block) -> Floats:
    return residuals**2 if block.weights is None else residuals**2 * block.weights


def _ending_in(rows: Rows, vectors: Sequence[Floats]) -> Rows:
    """The rows with these columns in place of y."""
    groups, width = rows.shape
    return rows._replace(
        shape=(groups, width - 1 + len(vectors)),
        dense=[*rows.dense[:-1], *vectors],
        columns=[*rows.columns[:-1], *range(width - 1, width - 1 + len(vectors))],
    )


def _lagrange(fit: Fit, sample: Sample, rows: RowsOf, used: Mask) -> Test:
    if not (fit.model.terms and fit.solution.ssr[0]):
        return _UNDEFINED
    solution = _solved(fit, sample, rows, used, within=False)
    explained, df = (solution.projection[0, 1:] ** 2).sum(), int(solution.kept[0, 1:].sum())
    statistic = float(fit.n[0] * ratio(explained, explained + solution.ssr[0]))
    return Test(statistic=statistic, p=chi2_tail(statistic, df), df=[df])


def _solved(fit: Fit, sample: Sample, rows: RowsOf, used: Mask, within: bool) -> Solution:
    keys = [sample.keys[slot] for slot in fit.model.absorb.values()] if within else []
    width = used.shape[1]
    blocks, moments = sample.blocks, None
    if not keys:  # One pass will do.
        blocks = narrowed(blocks, min(width, 100))
        if not fit.model.categories:
            moments = blocks.map(lambda block: summarise_block(rows(block))).reduce(Moments.merge)
    return (Products.of(moments) if moments else products_of(blocks, rows, used, keys)).solve(used)
