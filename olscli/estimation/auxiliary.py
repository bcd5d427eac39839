"""Further regressions on a fit's own rows, with its own kind of standard errors."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from olscli.estimation.covariances.base import Variance
from olscli.estimation.effects import nested_levels
from olscli.estimation.fit import Fit
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Mask
from olscli.stats.exclusion import Exclusion
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution

# One pass sums at most this many scores, and this many of them over all the clusters.
_SCORES, _CELLS = 24, 6_000_000


class Regression(NamedTuple):
    solution: Solution
    columns: Mask  # the whitened coordinates whose covariance is wanted


def variances(fit: Fit, regressions: Sequence[Regression], sample: Sample) -> list[Variance]:
    """A pass for each, or for clustered errors one for all: taking out effects is its main cost."""
    equations = [fit.equation._replace(solution=solution) for solution, _ in regressions]
    keys = [sample.keys[slot] for slot in fit.model.clusters.values()]
    scores = sum(int(columns.sum()) for _, columns in regressions)
    shared = fit.errors.name == "cluster" and len(keys) == 1 and not fit.grouped
    shared = shared and 0 < scores <= min(_SCORES, _CELLS // len(keys[0].group))
    if not shared or fit.equation.dummies or fit.solution.lows:
        return [fit.errors.of(equation, fit.model, sample) for equation in equations]
    effects, meats = fit.equation.effects, _meats(fit, regressions, sample, keys[0])
    nested, count = (
        nested_levels(sample.blocks, effects, keys) if effects else 0,
        keys[0].per_group(1),
    )
    return [
        fit.variance._replace(
            covariance=covariance.clustered(each.solution, meat, count, each.n, each.k - nested)
        )
        for each, meat in zip(equations, meats, strict=True)
    ]


def exclusions(
    fit: Fit, regressions: Sequence[Regression], found: Sequence[Variance], instruments: Mask
) -> list[Exclusion]:
    """The tests that they do not need those columns. An instrument of one cluster spoils all."""
    lone = instruments & (False if fit.covariance.lone is None else fit.covariance.lone)
    tests = []
    for (solution, columns), variance in zip(regressions, found, strict=True):
        known = lone.sum(axis=1) == 0
        known[list(variance.failures)] = False
        tests.append(Exclusion.of(solution, variance.covariance, columns, known))
    return tests


def _meats(fit: Fit, regressions: Sequence[Regression], sample: Sample, key: Key) -> list[Floats]:
    equation, slot, width = fit.equation, key.slot, fit.design.shape[1]
    directions = np.concatenate([each.whitener[columns] for each, columns in regressions])[None]
    outcomes = np.stack([solution.residual for solution, _ in regressions], axis=1)
    edges = np.cumsum([0, *(columns.sum() for _, columns in regressions)]).tolist()
    parts = [slice(*pair) for pair in pairwise(edges)]

    def add(totals: list[Floats], block: Block) -> None:
        rows = equation.rows(block)
        scores = np.asarray(rows.transformed(directions).dense)
        for part, residuals in zip(parts, rows.transformed(outcomes).dense, strict=True):
            scores[part] *= residuals if rows.weights is None else residuals * rows.weights
        Rows.of(scores).add_sums(totals[0], block.codes[slot].astype(np.intp))

    (sums,) = equation.sized(sample.blocks).totals([(edges[-1], len(key.group))], add)
    meats: list[Floats] = [np.zeros((1, width, width)) for _ in parts]
    for meat, part, (_, (columns,)) in zip(meats, parts, regressions, strict=True):
        meat[0][np.ix_(columns, columns)] = sums[part] @ sums[part].T
    return meats
