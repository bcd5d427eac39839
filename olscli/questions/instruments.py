"""What a referee asks of two-stage least squares. Each test uses the model's own covariance."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from olscli.estimation.auxiliary import Regression, exclusions, variances
from olscli.estimation.covariances import errors_of
from olscli.estimation.fit import Fit, Stages
from olscli.questions.account import estimate_records
from olscli.results import Estimate
from olscli.results.instruments import Endogeneity, FirstStage, Overidentification
from olscli.sampling.sample import Sample
from olscli.stats.anderson_rubin import Intervals, confidence_sets
from olscli.stats.arrays import Floats, Mask, ratio, sandwich, times
from olscli.stats.covariance import wald
from olscli.stats.distributions import chi2_tail
from olscli.stats.exclusion import Exclusion
from olscli.stats.two_stage import augmented

# Hansen's weights come from the residuals as they are, not inflated by their leverage.
_UNINFLATED = {"hc2": "hc0", "hc3": "hc0", "cr2": "cluster"}


class _Line(NamedTuple):
    """y − Db, as weights of the reduced form's outcomes, at and about the estimate of b."""

    slopes: Floats  # (groups, endogenous columns)
    chosen: Mask  # the column that varies, in the groups that have only one
    steps: Floats  # each changes the residuals by about their own size

    @staticmethod
    def of(fit: Fit, stages: Stages) -> "_Line":
        solution, at = fit.solution, stages.reduced.endogenous
        chosen = solution.kept[:, at] & (solution.kept[:, at].sum(axis=1, keepdims=True) == 1)
        explained = np.transpose([test.explained for test in stages.first])
        variation = np.vecdot(explained + stages.reduced.ssr[:, :-1], chosen)
        steps = np.sqrt(ratio(solution.ssr, variation, 0.0))
        return _Line(solution.coefficients[:, at], chosen, steps)

    def at(self, steps: int) -> Floats:
        slopes = self.slopes + steps * self.steps[:, None] * self.chosen
        return np.append(-slopes, np.ones((len(slopes), 1)), axis=1)


def instrument_fields(fit: Fit, sample: Sample) -> dict[str, Sequence[Any]]:
    """Fields of `Summary`, each as a list over the groups."""
    stages, names = fit.stages, fit.design.names
    assert stages
    reduced, undefined = stages.reduced, [math.nan] * len(fit.n)
    hausman, line = augmented(reduced, stages.ols.solution), _Line.of(fit, stages)
    regressions = [Regression(hausman, hausman.kept & reduced.excluded)]
    if line.chosen.any():
        regressions += [Regression(reduced.of(line.at(b)), reduced.excluded) for b in (0, 1)]
    endogeneity, *on_line = _tests(fit, stages, regressions, sample)
    return {
        **dict.fromkeys(("sse_explained", "log_likelihood", "aic", "bic"), undefined),
        "instruments": [list(compress(names, row)) for row in reduced.excluded.tolist()],
        "first_stage": _first_stages(fit, stages),
        "endogeneity": list(map(Endogeneity, *_listed(endogeneity))),
        "overidentification": _overidentification(fit, stages, line.at(0), sample),
        "anderson_rubin": _anderson_rubin(fit, stages, line, on_line),
        "ols": _ols(fit, stages),
    }


def _tests(
    fit: Fit, stages: Stages, regressions: list[Regression], sample: Sample
) -> list[Exclusion]:
    found = variances(fit, regressions, sample)
    return exclusions(fit, regressions, found, stages.reduced.excluded)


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
    several = fit.solution.kept[:, stages.reduced.endogenous].sum(axis=1) > 1
    for at, test in enumerate(stages.first):
        share = ratio(test.explained, test.explained + stages.reduced.ssr[:, at])
        given = zip(stages.conditional_f[:, at].tolist(), several.tolist(), strict=True)
        conditional = [f if wanted else None for f, wanted in given]
        records.append(list(map(FirstStage, *_listed(test), share.tolist(), conditional)))
    return _by_term(fit, stages, records)


def _listed(test: Exclusion) -> list[list[Any]]:
    return [values.tolist() for values in (test.f(), test.p(), test.df, test.df_residual)]


def _overidentification(
    fit: Fit, stages: Stages, weights: Floats, sample: Sample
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
    moments = reduced.of(weights)._replace(combinations=solution.combinations, ssr=solution.ssr)
    plain = fit._replace(errors=errors)
    (test,) = _tests(plain, stages, [Regression(moments, reduced.excluded)], sample)
    directions = reduced.projections[:, :-1] * reduced.excluded[:, None]
    reached = solution.root[:, at][:, :, at] @ directions[:, :, reduced.excluded.any(axis=0)]
    beyond = np.eye(reached.shape[2]) - reached.mT @ reached
    f = wald(times(beyond, test.estimate), sandwich(beyond, test.unrepaired), spare, test.floor)
    f[~test.regular] = np.nan
    classical = errors.name == "classical"
    statistic = f * spare * (ratio(fit.n, test.df_residual) if classical else test.correction)
    name = "sargan" if classical else "hansen"
    return [
        Overidentification(name, value, chi2_tail(value, df), df) if df > 0 else None
        for value, df in zip(statistic.tolist(), spare.tolist(), strict=True)
    ]


def _anderson_rubin(
    fit: Fit, stages: Stages, line: _Line, tests: list[Exclusion]
) -> list[Intervals | None]:
    """The covariance is quadratic in b, so the first stage and two values of b give all of it."""
    if not tests:
        return [None] * len(fit.n)
    shares = line.chosen * line.steps[:, None] ** 2
    own = np.einsum("gt,tgij->gij", shares, [test.unrepaired for test in stages.first])
    sets = confidence_sets(tests[0], tests[1], own, fit.model.spec.level)
    centres, steps = np.vecdot(line.slopes, line.chosen).tolist(), line.steps.tolist()
    return [
        [(b + step * low, b + step * high) for low, high in found]
        if step and found is not None
        else None
        for found, b, step in zip(sets, centres, steps, strict=True)
    ]
