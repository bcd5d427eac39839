"""`ate`: the average effect of a treatment, by Lin's interacted regression."""

from typing import Any, NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError, UsageError
from olscli.estimation.account import accounts, estimate_records
from olscli.estimation.blueprint import Blueprint, Factor
from olscli.estimation.design import Design
from olscli.estimation.model import Model, estimate
from olscli.estimation.study import Study, group_sizes, open_study
from olscli.estimation.variance import variance_of
from olscli.phrases import listed, quoted
from olscli.questions.randomization import Units
from olscli.reading.names import folded
from olscli.results import Arm, Failure, Side, Treatment
from olscli.spec import Data, Experiment, Spec
from olscli.stats import inference
from olscli.stats.arrays import Floats, Ints, ratio
from olscli.stats.moments import summarise

_CONTROLS = {"0", "false", "f", "no", "n", "off", "none", "control", "ctrl", "placebo", "untreated"}
_TREATED = {"treated", "treatment", "treat"}


class Arms(NamedTuple):
    """The covariates' design, and its columns' statistics as (group, arm, column)."""

    design: Design
    n: Ints
    means: Floats
    variances: Floats


def ate(data: Data, spec: Spec, experiment: Experiment) -> list[Treatment | Failure]:
    study = open_study(data, [spec._replace(treatment=experiment.treatment)], keep=True)
    covariates = study.blueprints[0]
    treatment = covariates.terms[0][0]
    covariates = covariates._replace(terms=covariates.terms[1:])
    if {*treatment.node.columns} & {*covariates.columns, *covariates.y.node.columns}:
        raise UsageError(f"{treatment.name} is the treatment, so it cannot also be in --x or --y.")
    labels = study.sample.levels[treatment.slot].names()
    control = _control(study, treatment, labels, experiment.control)
    terms = [(treatment,), *covariates.terms, *((treatment, *term) for term in covariates.terms)]
    references = covariates.references | {treatment.slot: labels[control]}
    model = estimate(
        study._replace(blueprints=[covariates._replace(terms=terms, references=references)])
    )
    arms = _arms(model, covariates, treatment)
    _check_arms(model, arms, labels, control)
    variance = variance_of(model)
    weights = _contrasts(model, treatment)
    records = estimate_records(
        inference.combinations(model.solution, variance.covariance, weights, spec.inference.level)
    )

    units = Units(model, arms.design, treatment) if experiment.permutations else None

    def side(group: int, arm: int) -> Side:
        return Side(
            label=labels[arm], n=int(arms.n[group, arm]), mean=float(arms.means[group, arm, -1])
        )

    results: list[Any] = []
    for group, account in accounts(model, variance):
        if "error" in account:
            results.append(account)
            continue
        found = []
        for arm in (a for a in np.flatnonzero(arms.n[group]).tolist() if a != control):
            found.append(
                entry := Arm(treated=side(group, arm), ate=records[group * len(labels) + arm])
            )
            if covariates.terms:
                entry["balance"] = _balance(arms, group, arm, control)
            if units and experiment.permutations:
                p, tried, exact = units.test(
                    group, arm, control, experiment.permutations, experiment.seed
                )
                entry["permutation_p"], entry["permutations"], entry["permutations_exact"] = (
                    p,
                    tried,
                    exact,
                )
        result = {
            **account,
            "treatment": treatment.name,
            "control": side(group, control),
            **found[0],
        }
        results.append(result | {"arms": found} | ({"seed": experiment.seed} if units else {}))
    return results


def _control(study: Study, treatment: Factor, labels: list[str], given: str | None) -> int:
    name = treatment.name
    if len(labels) < 2:
        raise DataError(
            f"Every row has {name} = {quoted(labels[0])}. An effect needs a second arm."
        )
    if len(labels) > limits.ARMS:
        raise DataError(
            f"{name} has {len(labels):,} values, past the limit of {limits.ARMS} arms. "
            "For a dose, use olscli fit."
        )
    if given is not None:
        if (level := study.sample.levels[treatment.slot].level_of(given)) is None:
            raise DataError(f"{name} has no arm {quoted(given)}. Its arms are {listed(labels)}.")
        return level
    obvious = [at for at, label in enumerate(labels) if folded(label) in _CONTROLS]
    if not obvious and len(labels) == 2:
        obvious = [1 - at for at, label in enumerate(labels) if folded(label) in _TREATED]
    if len(obvious) != 1:
        raise DataError(
            f"{name} has the arms {listed(labels)}. Say which is the control with --control."
        )
    return obvious[0]


def _arms(model: Model, covariates: Blueprint, treatment: Factor) -> Arms:
    groups, count = model.study.groups, len(model.design.labels[treatment.slot])
    design, slot = Design(covariates, model.design.labels, groups * count), treatment.slot
    blocks = model.blocks.map(
        lambda b: b._replace(group=b.codes[slot] + (0 if b.group is None else b.group * count))
    )
    # Only means and variances are wanted, so conditioning does not matter.
    moments = summarise(blocks.map(design.rows), design.shape, np.zeros(design.shape, bool))
    n = group_sizes(blocks, groups * count)
    variances = moments.variation() * ratio(n, moments.weight * (n - 1))[:, None]
    shape = (groups, count, -1)
    return Arms(
        design, n.reshape(groups, count), moments.means().reshape(shape), variances.reshape(shape)
    )


def _check_arms(model: Model, arms: Arms, labels: list[str], control: int) -> None:
    for group in np.flatnonzero(arms.n[:, control] == 0):
        model.fail(group, f"No row is in the control arm, {quoted(labels[control])}.")
    for group in np.flatnonzero((arms.n > 0).sum(axis=1) < 2):
        model.fail(group, "Every row is in one arm. An effect needs a second.")
    for group, arm in np.argwhere(arms.n == 1):
        model.fail(group, f"The arm {quoted(labels[arm])} has one row. A standard error needs two.")


def _contrasts(model: Model, treatment: Factor) -> Floats:
    """Each arm's effect at the covariates' means: its coefficient, had they been centred."""
    columns, kept, key = model.design.columns, model.solution.kept, treatment.slot

    def identity(term: tuple[Factor, ...], levels: dict[int, int]) -> object:
        return term, frozenset(item for item in levels.items() if item[0] != key)

    plain = {identity(c.term, c.levels): at for at, c in enumerate(columns) if key not in c.levels}
    weights = np.zeros((len(kept), len(model.design.labels[key]), len(columns)))
    for at, column in enumerate(columns):
        if key in column.levels:
            covariate = plain[identity(column.term[1:], column.levels)]
            weights[:, column.levels[key], at] = np.nan_to_num(model.spread.means[:, covariate])
            for group in np.flatnonzero(model.used[:, at] & ~kept[:, at] & kept[:, covariate]):
                model.fail(
                    group,
                    f"{columns[covariate].name} does not vary by itself within every arm, so the "
                    "arms cannot be compared at its mean. Leave it out of --x.",
                )
    return weights


def _balance(arms: Arms, group: int, arm: int, control: int) -> dict[str, dict[str, float]]:
    treated, others = arms.means[group, [arm, control]]
    pooled = np.sqrt(arms.variances[group, [arm, control]].mean(axis=0))
    table = np.array([treated, others, ratio(treated - others, pooled)]).T.tolist()
    names = ("treated", "control", "standardized_difference")
    return {
        name: dict(zip(names, row, strict=True))
        for name, row in list(zip(arms.design.names, table, strict=True))[1:-1]
    }
