"""A fit's coefficients and measures, as results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import add
from typing import Any

import numpy as np

from olscli.estimation.fit import Fit
from olscli.questions.account import account_columns, estimate_arrays
from olscli.results import SCHEMA_VERSION, Bootstrap, Estimate
from olscli.results.columns import Groups, Same, Some, taken
from olscli.results.fit import Summary
from olscli.sampling.sample import Sample
from olscli.stats import inference
from olscli.stats.arrays import Floats, ratio, sandwich
from olscli.stats.distributions import f_tail

Draws = tuple[int, int] | None  # of a bootstrap: how many, and their seed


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
    bootstrap: Draws = None,
) -> Groups[Summary]:
    """One for each group. `more` has further fields, each with a value for every group."""
    model, found = fit.model, fit.coefficients()
    groups, fields = account_columns(fit, sample, "drawn" if bootstrap else "offered")
    kind = "no-intercept" if not model.intercept else "full" if model.terms else "intercept-only"
    fields |= _statistics(fit) | {
        "schema_version": Same(SCHEMA_VERSION),
        "model": Same(kind),
        "absorbed": fit.absorbed or None,
        "references": _references(fit) or None,
        "case_matters": Same(_case_matters(fit, sample) or None),
        "vcov": [_matrix(fit, group) for group in range(len(fit.n))] if vcov else None,
    }
    arrays = estimate_arrays(found)
    arrays += _standardized(fit, found.estimate) if standardize else (None, None)
    if bootstrap:
        from olscli.questions.bootstrap import wild_bootstrap

        drawn = wild_bootstrap(fit, sample, *bootstrap)
        arrays.append(Bootstrap(drawn.p, drawn.ci_low, drawn.ci_high))  # type: ignore[arg-type]
        fields |= {"bootstrap": list(drawn.how), "seed": Same(bootstrap[1])}
    if model.endogenous:
        from olscli.questions.instruments import instrument_fields

        more = {**instrument_fields(fit, sample), **more}
    fields["coefficients"] = _by_term(fit, Estimate(*arrays), groups)
    for name, values in more.items():
        fields[name] = list(map(add, fields[name], values) if name == "notes" else values)
    failures = {at: fit.failures[group] for at, group in enumerate(groups) if group in fit.failures}
    return Groups(Summary, fields if len(groups) == len(fit.n) else taken(fields, groups), failures)


def _by_term(fit: Fit, arrays: Estimate, groups: list[int]) -> dict[str, object]:
    """From arrays of (groups, columns). A group has only the terms of its own model."""
    fitted = fit.used[[group for group in groups if group not in fit.failures]]
    having = fitted.sum(axis=0)
    terms = {}
    for at in np.flatnonzero(having[:-1]).tolist():
        own = taken(arrays, (slice(None), at))
        terms[fit.design.names[at]] = (
            own if having[at] == len(fitted) else Some(own, fit.used[:, at])
        )
    return terms


def _references(fit: Fit) -> dict[str, list[str]]:
    contrasted = set[int]().union(*fit.contrasted.values())
    return {
        f.name: list(map(fit.design.labels[f.slot].__getitem__, fit.references[f.slot].tolist()))
        for f in fit.model.categories
        if f.slot in contrasted
    }


def _case_matters(fit: Fit, sample: Sample) -> bool:
    """Whether a regressor's column has a twin in the data that differs from it only by capitals."""
    twins = Counter(map(str.casefold, sample.dataset.names.columns))
    return any(twins[name.casefold()] > 1 for name in fit.model.columns)


def _statistics(fit: Fit) -> dict[str, Any]:
    """The fit's single numbers, each as a column over the groups."""
    sums, n, df, ssr = fit.sums, fit.n, fit.df, fit.solution.ssr
    total, explained = sums.total, sums.explained
    if fit.absorbed:
        total = np.maximum(fit.spread.variation[:, -1], sums.total)
        explained = total - ssr
    slopes = fit.slopes
    if fit.errors.name == "classical" and not fit.model.endogenous:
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
    return found | {"f_df": (slopes, fit.covariance.df)}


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
