"""`ate`: the average effect of a treatment, by Lin's interacted regression."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from olscli import limits
from olscli.errors import DataError, UsageError
from olscli.estimation.design import Design
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit, where
from olscli.estimation.model import Factor, Model
from olscli.estimation.samples import expanded, group_sizes
from olscli.phrases import listed, quoted
from olscli.questions.account import accounts, estimate_records
from olscli.questions.randomization import Units
from olscli.reading.names import folded
from olscli.results import Results, Side
from olscli.results.ate import Arm, Treatment
from olscli.results.fit import Failure
from olscli.sampling.sample import Sample
from olscli.spec import Experiment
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


def ate(model: Model, sample: Sample, experiment: Experiment) -> Results[Treatment | Failure]:
    """The model's first term is the treatment, and the others are covariates."""
    sample, treatment = expanded(sample), model.terms[0][0]
    covariates = model._replace(terms=model.terms[1:])
    if {*treatment.node.columns} & {*covariates.columns, *covariates.y.node.columns}:
        raise UsageError(f"{treatment.name} is the treatment, so it cannot also be in --x or --y.")
    labels = sample.levels[treatment.slot].names()
    control = _control(sample, treatment, labels, experiment.control)
    terms = [(treatment,), *covariates.terms, *((treatment, *term) for term in covariates.terms)]
    references = covariates.references | {treatment.slot: labels[control]}
    fit = estimate(covariates._replace(terms=terms, references=references), sample)
    arms = _arms(fit, sample, covariates, treatment)
    weights, collinear = _contrasts(fit, treatment)
    fit = fit.failing(*_thin_arms(arms, labels, control), collinear)
    records = estimate_records(fit.combinations(weights))
    draws = experiment.permutations
    units = Units(fit, sample, arms.design, treatment) if draws else None

    def side(group: int, arm: int) -> Side:
        return Side(labels[arm], int(arms.n[group, arm]), float(arms.means[group, arm, -1]))

    def versus(group: int, arm: int) -> Arm:
        test = units.test(group, arm, control, draws, experiment.seed) if units and draws else ()
        balance = _balance(arms, group, arm, control) if covariates.terms else None
        return replace(
            Arm(side(group, arm), records[group * len(labels) + arm], *test), balance=balance
        )

    def result(group: int, account: dict[str, Any]) -> Treatment:
        found = [versus(group, a) for a in np.flatnonzero(arms.n[group]).tolist() if a != control]
        return Treatment(
            **account,
            **asdict(found[0]),
            treatment=treatment.name,
            control=side(group, control),
            arms=found,
            seed=experiment.seed if units else None,
        )

    return Results(
        account if isinstance(account, Failure) else result(group, account)
        for group, account in accounts(fit, sample)
    )


def _control(sample: Sample, treatment: Factor, labels: list[str], given: str | None) -> int:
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
        if (level := sample.levels[treatment.slot].level_of(given)) is None:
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


def _arms(fit: Fit, sample: Sample, covariates: Model, treatment: Factor) -> Arms:
    groups, count = len(fit.n), len(fit.design.labels[treatment.slot])
    design, slot = Design(covariates, fit.design.labels, groups * count), treatment.slot
    blocks = sample.blocks.map(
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


def _thin_arms(arms: Arms, labels: list[str], control: int) -> list[dict[int, str]]:
    return [
        where(arms.n[:, control] == 0, f"No row is in the control arm, {quoted(labels[control])}."),
        where((arms.n > 0).sum(axis=1) < 2, "Every row is in one arm. An effect needs a second."),
        *(
            where(n == 1, f"The arm {quoted(label)} has one row. A standard error needs two.")
            for n, label in zip(arms.n.T, labels, strict=True)
        ),
    ]


def _contrasts(fit: Fit, treatment: Factor) -> tuple[Floats, dict[int, str]]:
    """Each arm's effect at the covariates' means: its coefficient, had they been centred."""
    columns, kept, key = fit.design.columns, fit.solution.kept, treatment.slot

    def identity(term: tuple[Factor, ...], levels: dict[int, int]) -> object:
        return term, frozenset(item for item in levels.items() if item[0] != key)

    plain = {identity(c.term, c.levels): at for at, c in enumerate(columns) if key not in c.levels}
    failures: dict[int, str] = {}
    weights = np.zeros((len(kept), len(fit.design.labels[key]), len(columns)))
    for at, column in enumerate(columns):
        if key in column.levels:
            covariate = plain[identity(column.term[1:], column.levels)]
            weights[:, column.levels[key], at] = np.nan_to_num(fit.spread.means[:, covariate])
            failures |= where(
                fit.used[:, at] & ~kept[:, at] & kept[:, covariate],
                f"{columns[covariate].name} does not vary by itself within every arm, so the arms "
                "cannot be compared at its mean. Leave it out of --x.",
            )
    return weights, failures


def _balance(arms: Arms, group: int, arm: int, control: int) -> dict[str, dict[str, float]]:
    treated, others = arms.means[group, [arm, control]]
    pooled = np.sqrt(arms.variances[group, [arm, control]].mean(axis=0))
    table = np.array([treated, others, ratio(treated - others, pooled)]).T.tolist()
    names = ("treated", "control", "standardized_difference")
    return {
        name: dict(zip(names, row, strict=True))
        for name, row in list(zip(arms.design.names, table, strict=True))[1:-1]
    }
