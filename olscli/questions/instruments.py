"""What a referee asks of two-stage least squares. Each test uses the model's own covariance."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from olscli.estimation.covariances import errors_of
from olscli.estimation.fit import Fit, Stages
from olscli.estimation.instruments import exclusion
from olscli.questions.account import estimate_records
from olscli.results import Estimate
from olscli.results.instruments import Endogeneity, FirstStage, Overidentification
from olscli.sampling.sample import Sample
from olscli.stats.anderson_rubin import Intervals, confidence_sets
from olscli.stats.arrays import Floats, ratio, sandwich, times
from olscli.stats.covariance import wald
from olscli.stats.distributions import chi2_tail
from olscli.stats.exclusion import Exclusion
from olscli.stats.two_stage import augmented

# Hansen's weights come from the residuals as they are, not inflated by their leverage.
_UNINFLATED = {"hc2": "hc0", "hc3": "hc0", "cr2": "cluster"}


def instrument_fields(fit: Fit, sample: Sample) -> dict[str, Sequence[Any]]:
    """Fields of `Summary`, each as a list over the groups."""
    stages, names = fit.stages, fit.design.names
    assert stages
    undefined = [math.nan] * len(fit.n)
    return {
        **dict.fromkeys(("sse_explained", "log_likelihood", "aic", "bic"), undefined),
        "instruments": [list(compress(names, row)) for row in stages.reduced.excluded.tolist()],
        "first_stage": _first_stages(fit, stages),
        "endogeneity": _endogeneity(fit, stages, sample),
        "overidentification": _overidentification(fit, stages, sample),
        "anderson_rubin": _anderson_rubin(fit, stages, sample),
        "ols": _ols(fit, stages),
    }


def _by_term(fit: Fit, stages: Stages, records: list[Sequence[Any]]) -> list[dict[str, Any]]:
    """For each group, its own terms' records, from a list over the groups for each term."""
    at = stages.reduced.endogenous
    names, kept = [fit.design.names[column] for column in at], fit.solution.kept[:, at].tolist()
    return [
        {name: each[group] for name, each in compress(zip(names, records, strict=True), own)}
        for group, own in enumerate(kept)
    ]


def _ols(fit: Fit, stages: Stages) -> list[dict[str, Estimate]]:
    records, width = estimate_records(stages.ols.coefficients()), fit.design.shape[1]
    return _by_term(fit, stages, [records[at::width] for at in stages.reduced.endogenous])


def _first_stages(fit: Fit, stages: Stages) -> list[dict[str, FirstStage]]:
    records: list[Sequence[FirstStage]] = []
    for at, test in enumerate(stages.first):
        explained = np.vecdot(test.estimate, test.estimate)
        share = ratio(explained, explained + stages.reduced.ssr[:, at])
        conditional = [stages.conditional_f[:, at].tolist()] * (len(stages.first) > 1)
        records.append(list(map(FirstStage, *_listed(test), share.tolist(), *conditional)))
    return _by_term(fit, stages, records)


def _listed(test: Exclusion) -> list[list[Any]]:
    return [values.tolist() for values in (test.f(), test.p(), test.df, test.df_residual)]


def _endogeneity(fit: Fit, stages: Stages, sample: Sample) -> list[Endogeneity]:
    solution = augmented(stages.reduced, stages.ols.solution)
    test = exclusion(fit, solution, solution.kept & stages.reduced.excluded, sample)
    return list(map(Endogeneity, *_listed(test)))


def _structural(fit: Fit, stages: Stages) -> Floats:
    """The weights of the reduced form's outcomes in y − Db."""
    slopes = fit.solution.coefficients[:, stages.reduced.endogenous]
    return np.append(-slopes, np.ones((len(slopes), 1)), axis=1)


def _overidentification(
    fit: Fit, stages: Stages, sample: Sample
) -> list[Overidentification | None]:
    """The least value over b of g(b)'S⁻¹g(b), with g = Z'(y − Db) and S from the 2SLS residuals.

    That is g'(PSP)⁺g, where P leaves the directions of Z that no b can reach.
    """
    reduced, solution, at = stages.reduced, fit.solution, stages.reduced.endogenous
    spare = reduced.excluded.sum(axis=1) - solution.kept[:, at].sum(axis=1)
    if not (spare > 0).any():
        return [None] * len(spare)
    spec = fit.model.spec
    errors = errors_of(spec._replace(se=_UNINFLATED.get(fit.errors.name, spec.se)))
    # The coordinates of y − Db, with the residuals of 2SLS in place of their own.
    moments = reduced.of(_structural(fit, stages))._replace(
        combinations=solution.combinations, ssr=solution.ssr
    )
    test = exclusion(fit._replace(errors=errors), moments, reduced.excluded, sample)
    directions = reduced.projections[:, :-1] * reduced.excluded[:, None]
    reached = solution.root[:, at][:, :, at] @ directions[:, :, reduced.excluded.any(axis=0)]
    beyond = np.eye(reached.shape[2]) - reached.mT @ reached
    f = wald(times(beyond, test.estimate), sandwich(beyond, test.unrepaired), spare, test.floor)
    classical = errors.name == "classical"
    statistic = f * spare * (ratio(fit.n, test.df_residual) if classical else test.correction)
    name = "sargan" if classical else "hansen"
    return [
        Overidentification(name, value, chi2_tail(value, df), df) if df > 0 else None
        for value, df in zip(statistic.tolist(), spare.tolist(), strict=True)
    ]


def _anderson_rubin(fit: Fit, stages: Stages, sample: Sample) -> list[Intervals | None]:
    """The covariance is quadratic in b, so the first stage and two values of b give all of it."""
    reduced = stages.reduced
    chosen = fit.solution.kept[:, reduced.endogenous]
    chosen &= chosen.sum(axis=1, keepdims=True) == 1
    if not chosen.any():
        return [None] * len(chosen)
    # b is measured from the estimate, in steps that change the residuals by their own size.
    weights, d = _structural(fit, stages), np.pad(chosen, ((0, 0), (0, 1)))
    explained = np.transpose([np.vecdot(test.estimate, test.estimate) for test in stages.first])
    steps = np.sqrt(
        ratio(fit.solution.ssr, np.vecdot(explained + reduced.ssr[:, :-1], chosen), 0.0)
    )
    zero, one = (
        exclusion(fit, reduced.of(weights - b * steps[:, None] * d), reduced.excluded, sample)
        for b in (0, 1)
    )
    shares = chosen * steps[:, None] ** 2
    own = np.einsum("gt,tgij->gij", shares, [test.unrepaired for test in stages.first])
    sets = confidence_sets(zero, one, own, fit.model.spec.level)
    return [
        [(b + step * low, b + step * high) for low, high in found]
        if step and found is not None
        else None
        for found, b, step in zip(
            sets, np.vecdot(-weights, d).tolist(), steps.tolist(), strict=True
        )
    ]
