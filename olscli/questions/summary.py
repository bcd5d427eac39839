"""A fit's coefficients and measures, as results."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from olscli.estimation.fit import Fit
from olscli.questions.account import accounts, estimate_records
from olscli.results.fit import Failure, Summary
from olscli.sampling.sample import Sample
from olscli.stats import inference
from olscli.stats.arrays import Floats, ratio, sandwich
from olscli.stats.distributions import f_tail


def summary_of(fit: Fit, sample: Sample) -> Summary:
    """Of a fit without groups."""
    (found,) = summaries(fit, sample)
    assert isinstance(found, Summary)
    return found


def summaries(
    fit: Fit,
    sample: Sample,
    more: Mapping[str, Sequence[object]] = {},
    standardize: bool = False,
    vcov: bool = False,
) -> list[Summary | Failure]:
    """One for each group. `more` has further fields, each with a value for every group."""
    model, design, found = fit.model, fit.design, fit.coefficients()
    records = estimate_records(found, *(_standardized(fit, found.estimate) if standardize else ()))
    fields = _statistics(fit) | dict(more)
    rows, used, width = list(zip(*fields.values(), strict=True)), fit.used.tolist(), design.shape[1]
    kind = "no-intercept" if not model.intercept else "full" if model.terms else "intercept-only"
    contrasted = set[int]().union(*fit.contrasted.values())
    categories = [factor for factor in model.categories if factor.slot in contrasted]

    def summary(group: int, account: dict[str, Any]) -> Summary:
        own = zip(design.names[:-1], records[group * width : (group + 1) * width], strict=False)
        levels = {f.name: design.labels[f.slot][fit.references[f.slot][group]] for f in categories}
        return Summary(
            **account,
            **dict(zip(fields, rows[group], strict=True)),
            model=kind,
            coefficients=dict(compress(own, used[group])),
            absorbed={name: int(n[group]) for name, n in fit.absorbed.items()} or None,
            references=levels or None,
            vcov=_matrix(fit, group) if vcov else None,
        )

    return [
        account if isinstance(account, Failure) else summary(group, account)
        for group, account in accounts(fit, sample)
    ]


def _statistics(fit: Fit) -> dict[str, Sequence[Any]]:
    """The fit's single numbers, each as a list over the groups."""
    sums, n, df, ssr = fit.sums, fit.n, fit.df, fit.solution.ssr
    total, explained = sums.total, sums.explained
    if fit.absorbed:
        total = np.maximum(fit.spread.variation[:, -1], ssr)
        explained = total - ssr
    slopes = fit.slopes
    if fit.errors.name == "classical":
        f = ratio(ratio(sums.explained, slopes), ratio(ssr, df))
    else:
        f = inference.overall_f(fit.solution, fit.covariance, sums.level, slopes)
    log_variance = np.log(ratio(ssr, n * (ssr > 0)))
    log_likelihood = (fit.counts.log_weights - n * (np.log(2 * np.pi) + 1 + log_variance)) / 2
    found = {
        "df_explained": fit.equation.k - sums.constant,
        "df_residual": df,
        "mean_y": fit.spread.means[:, -1],
        "sst_total": total,
        "sse_explained": explained,
        "ssr_residual": ssr,
        "sigma": np.sqrt(ratio(ssr, df)),
        "r_squared": ratio(explained, total),
        "adj_r_squared": 1 - ratio(ssr, total) * ratio(n - sums.constant, df),
        "f": f,
        "f_p": f_tail(f, slopes, fit.covariance.df),
        "log_likelihood": log_likelihood,
        "aic": 2 * fit.equation.k - 2 * log_likelihood,
        "bic": np.log(np.maximum(n, 1)) * fit.equation.k - 2 * log_likelihood,
    }
    if not fit.model.intercept:
        found["r_squared_centered"] = 1 - ratio(ssr, sums.centred_total)
    if fit.absorbed:
        found["r_squared_within"] = ratio(sums.explained, sums.total)
    f_df = list(zip(slopes.tolist(), fit.covariance.df.tolist(), strict=True))
    return {name: values.tolist() for name, values in found.items()} | {"f_df": f_df}


def _standardized(fit: Fit, values: Floats) -> tuple[Floats, Floats]:
    """y per standard deviation of x, and the same in standard deviations of y."""
    spread, n = fit.spread, fit.n
    sd = np.sqrt(spread.variation * ratio(n, spread.weight * (n - 1))[:, None])
    sd[:, 0] = np.nan
    return values * sd, ratio(values * sd, sd[:, -1:])


def _matrix(fit: Fit, group: int) -> dict[str, dict[str, float]]:
    solution, kept = fit.solution, fit.solution.kept[group]
    names = list(compress(fit.design.names, kept))
    matrix = sandwich(solution.root[group].T[kept], fit.covariance.middle[group])
    unknown = np.isnan(inference.variances(solution, fit.covariance)[group, kept])
    matrix[unknown] = matrix[:, unknown] = np.nan
    return {
        name: dict(zip(names, row, strict=True))
        for name, row in zip(names, matrix.tolist(), strict=True)
    }
