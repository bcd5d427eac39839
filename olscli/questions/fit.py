"""`fit`: coefficients, standard errors and the sums of squares."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import compress
from typing import Any, cast

import numpy as np

from olscli.errors import DataError
from olscli.estimation.account import accounts, estimate_records
from olscli.estimation.model import Model, estimate
from olscli.estimation.study import open_study
from olscli.estimation.variance import Variance, variance_of
from olscli.phrases import quoted
from olscli.results import Failure, Fit, Hypothesis
from olscli.spec import Data, Spec
from olscli.stats import inference
from olscli.stats.arrays import ratio, sandwich
from olscli.stats.distributions import f_tail


def fit(
    data: Data, spec: Spec, standardize: bool = False, tests: Sequence[str] = (), vcov: bool = False
) -> list[Fit | Failure]:
    """One result for each --by group, or just one."""
    with ExitStack() as stack:
        client = None
        if data.scheduler:
            from olscli.sampling.remote import connect

            client = stack.enter_context(connect(data.scheduler))
        model = estimate(open_study(data, [spec], client=client))
        return fits(model, variance_of(model), standardize, tests, vcov)


def single_fit(model: Model, variance: Variance) -> Fit:
    return cast(Fit, fits(model, variance)[0])


def fits(
    model: Model,
    variance: Variance,
    standardize: bool = False,
    tests: Sequence[str] = (),
    vcov: bool = False,
) -> list[Fit | Failure]:
    blueprint, solution, design = model.blueprint, model.solution, model.design
    values, variances = inference.coefficients(solution, variance.covariance)
    level, width = blueprint.spec.inference.level, design.shape[1] - 1
    records = estimate_records(
        inference.estimates(values[:, :-1], variances[:, :-1], variance.covariance.df, level)
    )
    if standardize:
        for record, (per_sd, beta) in zip(records, _standardized(model, values), strict=True):
            record["per_sd"], record["beta"] = per_sd, beta
    statistics = _statistics(model, variance)
    rows = list(zip(*statistics.values(), strict=True))
    hypotheses = [_test(model, variance, text) for text in tests]
    kind = (
        "no-intercept"
        if not blueprint.intercept
        else "full"
        if blueprint.terms
        else "intercept-only"
    )
    contrasted = set[int]().union(*design.contrasted().values()) if blueprint.categories else set()
    categories = [factor for factor in blueprint.categories if factor.slot in contrasted]
    used = model.used.tolist()

    results: list[Any] = []
    for group, account in accounts(model, variance):
        results.append(result := cast(dict[str, Any], account))
        if "error" in account:
            continue
        own = zip(design.names, records[group * width : (group + 1) * width], strict=False)
        result["model"], result["coefficients"] = kind, dict(compress(own, used[group]))
        result.update(zip(statistics, rows[group], strict=True))
        if model.absorbed:
            result["absorbed"] = {name: int(n[group]) for name, n in model.absorbed.items()}
        if categories:
            result["references"] = {
                f.name: design.labels[f.slot][model.references[f.slot][group]] for f in categories
            }
        if hypotheses:
            result["tests"] = [by_group[group] for by_group in hypotheses]
        if vcov:
            result["vcov"] = _matrix(model, variance, group)
        result["notes"] = result.pop("notes")
    return results


def _statistics(model: Model, variance: Variance) -> dict[str, list[Any]]:
    """The fit's single numbers, each as a list over the groups."""
    sums, n, df, ssr = model.sums, model.census.n, model.df, model.solution.ssr
    total, explained = sums.total, sums.explained
    if model.absorbed:
        total = np.maximum(model.spread.variation[:, -1], ssr)
        explained = total - ssr
    slopes = model.slopes
    if variance.kind == "classical":
        f = ratio(ratio(sums.explained, slopes), ratio(ssr, df))
    else:
        f = inference.overall_f(model.solution, variance.covariance, sums.level, slopes)
    log_variance = np.log(ratio(ssr, n * (ssr > 0)))
    log_likelihood = (model.census.log_weights - n * (np.log(2 * np.pi) + 1 + log_variance)) / 2
    found = {
        "df_explained": model.k - sums.constant,
        "df_residual": df,
        "sst_total": total,
        "sse_explained": explained,
        "ssr_residual": ssr,
        "sigma": np.sqrt(ratio(ssr, df)),
        "r_squared": ratio(explained, total),
        "adj_r_squared": 1 - ratio(ssr, total) * ratio(n - sums.constant, df),
        "f": f,
        "f_p": f_tail(f, slopes, variance.covariance.df),
        "f_df": np.stack([slopes, variance.covariance.df], axis=1),
        "log_likelihood": log_likelihood,
        "aic": 2 * model.k - 2 * log_likelihood,
        "bic": np.log(np.maximum(n, 1)) * model.k - 2 * log_likelihood,
    }
    if not model.blueprint.intercept:
        found["r_squared_centered"] = 1 - ratio(ssr, sums.centred_total)
    if model.absorbed:
        found["r_squared_within"] = ratio(sums.explained, sums.total)
    return {name: values.tolist() for name, values in found.items()}


def _standardized(model: Model, values: Any) -> list[list[float]]:
    """y per standard deviation of x, and the same in standard deviations of y."""
    spread, n = model.spread, model.census.n
    sd = np.sqrt(spread.variation * ratio(n, spread.weight * (n - 1))[:, None])
    sd[:, 0] = np.nan
    per_sd = (values * sd)[:, :-1]
    return np.stack([per_sd, ratio(per_sd, sd[:, -1:])], axis=-1).reshape(-1, 2).tolist()


def _test(model: Model, variance: Variance, text: str) -> list[Hypothesis]:
    from olscli.questions.hypotheses import restrictions

    weights, targets = restrictions(text, model)
    for column in np.flatnonzero(weights.any(axis=0) & ~model.solution.kept.any(axis=0)):
        raise DataError(
            f"Cannot test {quoted(text)}: {model.design.names[column]} was dropped as collinear."
        )
    f, p = inference.linear_test(model.solution, variance.covariance, weights, targets)
    return [
        Hypothesis(hypothesis=text, f=f, p=p, df=len(targets), df_residual=df)
        for f, p, df in zip(f.tolist(), p.tolist(), variance.covariance.df.tolist(), strict=True)
    ]


def _matrix(model: Model, variance: Variance, group: int) -> dict[str, dict[str, float]]:
    kept = model.solution.kept[group]
    names = list(compress(model.design.names, kept))
    matrix = sandwich(model.solution.root[group].T[kept], variance.covariance.middle[group])
    return {
        name: dict(zip(names, row, strict=True))
        for name, row in zip(names, matrix.tolist(), strict=True)
    }
