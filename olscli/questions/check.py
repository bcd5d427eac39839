"""`check`: tests of the assumptions, and the rows with the most influence."""

import numpy as np
from msgspec.structs import replace

from olscli.errors import DataError, UsageError
from olscli.estimation.covariances.base import Errors
from olscli.estimation.covariances.classical import Classical
from olscli.estimation.covariances.heteroskedastic import Heteroskedastic
from olscli.estimation.fit import Fit
from olscli.estimation.samples import expanded
from olscli.formula.terms import term_name
from olscli.questions import auxiliary
from olscli.questions.findings import findings
from olscli.questions.influence import influential, residuals_of, without
from olscli.questions.summary import summary_of
from olscli.results import Note
from olscli.results.check import Checkup, Inflation, Test
from olscli.sampling.sample import Sample
from olscli.stats import diagnostics, inference
from olscli.stats.arrays import Floats, diagonal
from olscli.stats.distributions import chi2_tail

_WITHIN = (
    "With fixed effects, VIF is within the effects and Durbin-Watson's p is approximate. "
    "Leverage counts only the effect with the most levels."
)


def check(fit: Fit, sample: Sample, top: int) -> Checkup:
    if fit.model.instruments:
        raise UsageError(
            "These checks are for ordinary least squares, and do not hold with instruments. "
            "olscli fit tests the instruments' strength and validity."
        )
    summary, rows = summary_of(fit, sample), expanded(sample)
    if fit.df[0] < 1:
        raise DataError(
            "There are as many coefficients as rows, so there are no residuals to check."
        )
    residuals, durbin_watson = residuals_of(fit, rows, top)
    statistic, skewness, kurtosis = diagnostics.jarque_bera(summary.n, residuals.powers)
    white, white_is_full = auxiliary.white(fit, rows)
    notes = summary.notes + [Note("within", _WITHIN)] * bool(fit.absorbed)
    if not white_is_full:
        message = "With this many terms, White's test uses the fitted values and their squares."
        notes.append(Note("white_special", message))
    standing_out, (vif, gvif) = influential(fit, rows, residuals), _inflation(fit)
    result = Checkup(
        fit=summary,
        tests={
            "reset": auxiliary.reset(fit, rows),
            "durbin_watson": durbin_watson,
            "breusch_pagan": auxiliary.breusch_pagan(fit, rows),
            "white": white,
            "jarque_bera": Test(statistic, chi2_tail(statistic, 2), [2]),
        },
        vif=vif,
        gvif=gvif,
        std_errors=_std_errors(fit, sample, [*vif] or fit.design.names[:1]),
        influential=[row for _, row in standing_out[:top]],
        without_top=without(fit, sample, standing_out[0][0]) if standing_out else None,
        findings=[],
        notes=notes,
    )
    found = findings(fit, sample, result, [row for _, row in standing_out], skewness, kurtosis)
    return replace(result, findings=found)


def _std_errors(fit: Fit, sample: Sample, names: list[str]) -> dict[str, dict[str, float]]:
    """Classical and robust, and the model's own if they are neither."""
    kinds: dict[str, Errors] = {
        "classical": Classical("classical"),
        "robust": Heteroskedastic("hc1"),
    }
    if fit.errors not in kinds.values():
        kinds[fit.errors.name] = fit.errors
    variances = {
        kind: fit.variance if errors == fit.errors else errors.of(fit.equation, fit.model, sample)
        for kind, errors in kinds.items()
    }
    found = {
        kind: np.sqrt(inference.variances(fit.solution, variance.covariance)[0]).tolist()
        for kind, variance in variances.items()
    }
    at = {name: index for index, name in enumerate(fit.design.names[:-1])}
    return {name: {kind: values[at[name]] for kind, values in found.items()} for name in names}


def _inflation(fit: Fit) -> tuple[dict[str, float], dict[str, Inflation]]:
    """Each column's VIF; and each term's, generalised so that its reference level does not matter.

    Fox and Monette's GVIF is det(C) det(C⁻¹) over the term's columns, where C holds the products.
    """
    moments, bread, design = fit.products.moments, fit.solution.bread[0], fit.design
    products: Floats = (
        moments.covariation() if fit.used[0, 0] else moments.about(fit.solution.anchor).gram.high
    )[0]
    slopes = (np.flatnonzero(fit.solution.kept[0, 1:]) + 1).tolist()
    each = diagonal(bread) * diagonal(products)
    terms: dict[str, list[int]] = {}
    for at in slopes:
        terms.setdefault(term_name(design.columns[at].term), []).append(at)

    def generalised(own: list[int]) -> Inflation:
        logarithm = sum(np.linalg.slogdet(m[np.ix_(own, own)])[1] for m in (products, bread))
        with np.errstate(over="ignore"):
            return Inflation(
                float(np.exp(logarithm)), len(own), float(np.exp(logarithm / len(own)))
            )

    vif = {design.names[at]: float(each[at]) for at in slopes}
    return vif, {name: generalised(own) for name, own in terms.items()}
