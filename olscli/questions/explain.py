"""`explain`: what the numbers mean, and how they were worked out."""

import math

import numpy as np
from msgspec.structs import asdict

from olscli.estimation.fit import Fit
from olscli.estimation.samples import expanded
from olscli.questions.sentences import effects
from olscli.questions.sentences.remarks import remarks
from olscli.questions.sentences.subject import Subject
from olscli.questions.summary import summary_of
from olscli.results.explain import Explanation
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats import covariance, inference
from olscli.stats.arrays import Floats

BOARD_ROWS = 12


def explain(fit: Fit, sample: Sample) -> Explanation:
    """Of a fit whose spec asked for `variables`."""
    summary = summary_of(fit, sample)
    subject, slopes = Subject(fit, sample, summary), np.flatnonzero(fit.used[0, 1:-1]) + 1
    simple = len(slopes) <= 1 and not fit.absorbed and not fit.model.endogenous
    x, few = int(slopes[0]) if len(slopes) else None, summary.n <= BOARD_ROWS
    return Explanation(
        **asdict(summary),
        effects=effects(subject),
        remarks=remarks(subject),
        steps=_steps(fit, sample, x) if simple else None,
        deviations=_deviations(fit, expanded(sample), x) if simple and few else None,
    )


def _steps(fit: Fit, sample: Sample, x: int | None) -> dict[str, float]:
    """The textbook's quantities. With weights, every sum and mean is weighted."""
    n, df = int(fit.n[0]), int(fit.df[0])
    means, about_means = fit.spread.means[0], fit.products.moments.covariation()[0]
    values = fit.solution.coefficients
    variances = inference.variances(fit.solution, covariance.classical(fit.solution, fit.df))
    equation = fit.equation

    def add(totals: list[Floats], block: Block) -> None:
        residuals = equation.residuals(block)
        weighted = residuals if block.weights is None else residuals * block.weights
        equation.raw(block).scaled(weighted).add_sums(totals[0], None)

    (normal,) = sample.blocks.totals([(fit.design.shape[1], 1)], add)
    steps = {
        "n": n,
        "sum_weights": fit.spread.weight[0],
        "mean_y": means[-1],
        "syy": about_means[-1, -1],
        "sigma_squared": fit.solution.ssr[0] / df if df else math.nan,
        "sum_residuals": normal[0, 0],
    }
    if fit.model.intercept:
        steps |= {"intercept": values[0, 0], "se_intercept": math.sqrt(variances[0, 0])}
    if x is not None:
        divisor = fit.spread.weight[0] * (n - 1) / n or math.nan  # n − 1, for weights of mean 1
        about_zero = fit.products.moments.about(
            np.zeros_like(fit.products.moments.anchor)
        ).gram.high[0]
        steps |= {
            "mean_x": means[x],
            "sxx": about_means[x, x],
            "sxy": about_means[x, -1],
            "var_x": about_means[x, x] / divisor,
            "cov_xy": about_means[x, -1] / divisor,
            "sum_xx": about_zero[x, x],
            "sum_xy": about_zero[x, -1],
            "slope": values[0, x],
            "se_slope": math.sqrt(variances[0, x]),
            "sum_x_residuals": normal[x, 0],
            "fitted_at_mean": fit.solution.coefficients[0] @ means,
        }
    return {name: float(value) for name, value in steps.items()} | {"n": n}


def _deviations(fit: Fit, sample: Sample, x: int | None) -> list[dict[str, float]]:
    means, table = fit.spread.means[0], []
    for block in sample.blocks:
        rows, residual = fit.design.rows(block).densified().dense, fit.equation.residuals(block)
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
