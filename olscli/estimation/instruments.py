"""From a least-squares fit and its instruments to two-stage least squares."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from olscli.estimation.auxiliary import Regression, exclusions, variances
from olscli.estimation.cautions import why_dropped
from olscli.estimation.covariances.base import Caution, Variance
from olscli.estimation.fit import Fit, Stages
from olscli.estimation.model import Term
from olscli.formula.terms import term_name
from olscli.formula.variables import cells_in, lags_inside
from olscli.phrases import counted, listed
from olscli.results import Note
from olscli.results.instruments import WEAK_F
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Mask, ratio
from olscli.stats.inference import decompose
from olscli.stats.solve import Solution
from olscli.stats.two_stage import ReducedForm, reduced_form, second_stage


def instrumented(ols: Fit, instruments: Mask, sample: Sample) -> Fit:
    """`ols` has the model's regressors, and products that hold the instruments as well."""
    model, products = ols.model, ols.products
    inside = np.array([column.term in model.endogenous for column in ols.design.columns])
    endogenous = ols.solution.kept & inside
    columns = np.flatnonzero(endogenous.any(axis=0)).tolist()
    reduced = reduced_form(
        products.moments, products.noise, ols.used & ~inside, columns, instruments
    )
    solution = second_stage(reduced, ols.solution)
    fit = ols.failing(dict(_unidentified(ols, reduced, solution, inside, instruments)))

    stages, variance = _stages(ols, reduced, solution, sample)
    if (lone := ols.covariance.lone) is not None:
        # Instruments that each set one cluster apart do the same to what they alone identify.
        few = (reduced.excluded & ~lone).sum(axis=1) < endogenous.sum(axis=1)
        lone = lone | (endogenous & few[:, None])
        variance = variance._replace(covariance=variance.covariance._replace(lone=lone))
    equation = ols.equation._replace(solution=solution)
    cautions = [*variance.cautions, *_cautions(stages, instruments), *_overlooked(ols)]
    sums = ols.sums._replace(
        explained=ols.sums.total - solution.ssr,
        residual=solution.ssr,
        level=decompose(products.moments, ols.used, solution, bool(model.absorb)).level,
    )
    return fit._replace(
        equation=equation, variance=variance._replace(cautions=cautions), sums=sums, stages=stages
    ).failing(variance.failures)


def _stages(
    ols: Fit, reduced: ReducedForm, second: Solution, sample: Sample
) -> tuple[Stages, Variance]:
    """The first stages with their tests, and the second one's covariance."""
    at, groups, excluded = reduced.endogenous, len(ols.n), reduced.excluded
    outcomes = [np.tile(unit, (groups, 1)) for unit in np.eye(len(at))]
    if len(at) > 1:
        # Sanderson and Windmeijer's F is for a column's 2SLS residual on the other endogenous
        # ones, whose weights are that column's row of (X̂'X̂)⁻¹.
        root = second.root[:, :, at]
        outcomes += list((root.mT @ root).swapaxes(0, 1))
    first = [Regression(reduced.of(np.pad(each, ((0, 0), (0, 1)))), excluded) for each in outcomes]
    variance, *others = variances(ols, [Regression(second, second.kept), *first], sample)
    tests = exclusions(ols, first, others, excluded)
    given = np.reshape([test.f() for test in tests[-len(at) :]], (len(at), groups)).T
    count = excluded.sum(axis=1, keepdims=True)
    scale = ratio(count, count - second.kept[:, at].sum(axis=1, keepdims=True) + 1)
    return Stages(ols, reduced, tests[: len(at)], given * scale), variance


def _unidentified(
    ols: Fit, reduced: ReducedForm, solution: Solution, inside: Mask, instruments: Mask
) -> Iterator[tuple[int, str]]:
    names, endogenous = ols.design.names, ols.solution.kept & inside
    needed, given = endogenous.sum(axis=1), reduced.excluded.sum(axis=1)
    first_k = ols.equation._replace(solution=reduced.basis).k
    lost = endogenous & ~solution.kept

    def dropped(source: Solution, group: int, columns: Mask) -> str:
        at = np.flatnonzero(columns & ~source.kept[group])[:3].tolist()
        return "".join(f" {why_dropped(ols, source, group, column)}" for column in at)

    def reason(group: int) -> str:
        if not needed[group]:
            return (
                f"Nothing of {listed(map(term_name, ols.model.endogenous))} is left to instrument."
                + dropped(ols.solution, group, ols.used[group] & inside)
            )
        if ols.n[group] <= first_k[group]:
            return (
                f"The first stage would fit {counted(ols.n[group], 'row')} exactly, so it removes "
                "no bias. Use more rows, or fewer instruments or terms."
            )
        if given[group] < needed[group]:
            return (
                f"Too few instruments: {counted(given[group], 'instrument')} for "
                f"{counted(needed[group], 'endogenous term')} "
                f"({listed(compress(names, endogenous[group]))}), and each term needs one."
                + dropped(reduced.basis, group, instruments[group])
            )
        return (
            f"The instruments do not move {listed(compress(names, lost[group]))} once the other "
            "terms are held fixed, so its effect cannot be estimated. Use another instrument."
        )

    failed = (needed == 0) | (ols.n <= first_k) | (given < needed) | lost.any(axis=1)
    return ((group, reason(group)) for group in np.flatnonzero(failed).tolist())


def _cautions(stages: Stages, instruments: Mask) -> Iterator[Caution]:
    ols, reduced, first, strength = stages
    said: dict[Note, list[int]] = {}
    for group, column in np.argwhere(instruments & ~reduced.excluded).tolist():
        message = f"The instrument {why_dropped(ols, reduced.basis, group, column)}"
        said.setdefault(Note("instrument_dropped", message), []).append(group)
    for note, groups in said.items():
        yield np.isin(np.arange(len(ols.n)), groups), note

    kept = ols.solution.kept[:, reduced.endogenous]
    single = kept.sum(axis=1) == 1
    for at, column in enumerate(reduced.endogenous):
        weak, name = kept[:, at] & (strength[:, at] < WEAK_F), ols.design.names[column]
        yield weak & single, _weak(name, "first-stage", " Trust the Anderson-Rubin interval.")
        yield weak & ~single, _weak(name, "conditional", "")
    yield (
        (kept & np.isnan(strength) & (reduced.ssr[:, :-1] > 0)).sum(axis=1) > 0,
        Note(
            "no_first_stage_f",
            "The instruments' strength cannot be tested with these standard errors: there are too "
            "few clusters for them, or one of them sets a single cluster or row apart.",
        ),
    )
    if first and ols.errors.name != "classical":
        # A Wald statistic is too large by about (L − 1)/df, where its covariance rests on df sums.
        yield (
            first[0].df - 1 > first[0].df_residual / 10,
            Note(
                "many_instruments",
                "There are many instruments for so few "
                f"{'clusters' if ols.clusters else 'rows or periods'}, so the first-stage F is too "
                "large and the Anderson-Rubin set too small. Use fewer instruments.",
            ),
        )


def _overlooked(ols: Fit) -> Iterator[Caution]:
    """The square of an endogenous column is endogenous too, and so is its interaction."""

    def cells(term: Term) -> set[object]:
        return {cell.key for f in term for cell in cells_in(lags_inside(f.node))}

    model = ols.model
    sources = [found for term in model.endogenous if len(found := cells(term)) == 1]
    for term in (*model.terms, *model.instruments):
        if term not in model.endogenous and any(source <= cells(term) for source in sources):
            message = (
                f"{term_name(term)} is taken as exogenous, though it is made from an endogenous "
                "column. Unless that is meant, "
                + (
                    "list it among the endogenous terms, with an instrument more."
                    if term in model.terms
                    else "leave it out of the instruments."
                )
            )
            yield np.ones(len(ols.n), bool), Note("endogenous_function", message)


def _weak(name: str, kind: str, advice: str) -> Note:
    return Note(
        "weak_instruments",
        f"The instruments are weak for {name}: its {kind} F is below {WEAK_F}, so the estimate may "
        f"be far off and its t test and interval mislead.{advice}",
    )
