"""`explain`: what the numbers mean, and how they were worked out."""

import math
from typing import cast

import numpy as np

from olscli.estimation.model import Model, estimate
from olscli.estimation.study import open_study
from olscli.estimation.variance import variance_of
from olscli.questions.fit import single_fit
from olscli.questions.sentences import Interpreter
from olscli.results import Explanation
from olscli.sampling.blocks import Block
from olscli.spec import Data, Spec
from olscli.stats import covariance, inference
from olscli.stats.arrays import Floats

BOARD_ROWS = 12


def explain(data: Data, spec: Spec) -> Explanation:
    model = estimate(open_study(data, [spec], keep=True))
    variance = variance_of(model)
    fit = single_fit(model, variance)
    interpreter = Interpreter(model, variance, fit)
    result = cast(
        Explanation, fit | {"effects": interpreter.effects(), "remarks": interpreter.remarks()}
    )
    slopes = np.flatnonzero(model.used[0, 1:-1]) + 1
    if len(slopes) <= 1 and not model.absorbed:
        x = int(slopes[0]) if len(slopes) else None
        result["steps"] = _steps(model, x)
        if fit["n"] <= BOARD_ROWS:
            result["deviations"] = _deviations(model, x)
    return result


def _steps(model: Model, x: int | None) -> dict[str, float]:
    """The textbook's quantities. With weights, every sum and mean is weighted."""
    n, df = int(model.census.n[0]), int(model.df[0])
    means, about_means = model.spread.means[0], model.moments.covariation()[0]
    values, variances = inference.coefficients(
        model.solution, covariance.classical(model.solution, model.df)
    )
    equation = model.equation

    def add(totals: list[Floats], block: Block) -> None:
        residuals = equation.residuals(block)
        weighted = residuals if block.weights is None else residuals * block.weights
        equation.raw(block).scaled(weighted).add_sums(totals[0], None)

    (normal,) = model.blocks.totals([(model.design.shape[1], 1)], add)
    steps = {
        "n": n,
        "sum_weights": model.spread.weight[0],
        "mean_y": means[-1],
        "syy": about_means[-1, -1],
        "sigma_squared": model.solution.ssr[0] / df if df else math.nan,
        "sum_residuals": normal[0, 0],
    }
    if model.blueprint.intercept:
        steps |= {"intercept": values[0, 0], "se_intercept": math.sqrt(variances[0, 0])}
    if x is not None:
        about_zero = model.moments.about(np.zeros_like(model.moments.anchor)).gram.high[0]
        steps |= {
            "mean_x": means[x],
            "sxx": about_means[x, x],
            "sxy": about_means[x, -1],
            "var_x": about_means[x, x] / (n - 1),
            "cov_xy": about_means[x, -1] / (n - 1),
            "sum_xx": about_zero[x, x],
            "sum_xy": about_zero[x, -1],
            "slope": values[0, x],
            "se_slope": math.sqrt(variances[0, x]),
            "sum_x_residuals": normal[x, 0],
            "fitted_at_mean": model.solution.coefficients[0] @ means,
        }
    return {name: float(value) for name, value in steps.items()} | {"n": n}


def _deviations(model: Model, x: int | None) -> list[dict[str, float]]:
    means, table = model.spread.means[0], []
    for block in model.blocks:
        rows, residual = model.design.rows(block).densified().dense, model.equation.residuals(block)
        y, dy = rows[-1], rows[-1] - means[-1]
        columns = {"y": y, "dy": dy, "fitted": y - residual, "residual": residual}
        if x is not None:
            columns |= {"x": rows[x], "dx": rows[x] - means[x]}
        if block.weights is not None:
            columns["weight"] = block.weights
        table += [
            dict(zip(columns, row, strict=True)) for row in np.array([*columns.values()]).T.tolist()
        ]
    return table
