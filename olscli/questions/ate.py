"""`ate`: the average effect of a treatment, by Lin's interacted regression or within blocks."""

import math
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from olscli import limits
from olscli.errors import DataError, UsageError
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit, first_failures, where
from olscli.estimation.model import Factor, Model
from olscli.estimation.samples import expanded
from olscli.formula.terms import LOG_UNITS
from olscli.questions.account import accounts, estimate_records
from olscli.questions.arms import Contrasts, arms_of, balance, control_of, lone_rows, thin_arms
from olscli.questions.blocked import Blocked
from olscli.questions.randomization import Randomization
from olscli.reading.values.kinds import Kind
from olscli.results import Results, Side
from olscli.results.ate import Arm, Percent, Treatment
from olscli.results.fit import Failure
from olscli.sampling.sample import Sample
from olscli.spec import Experiment
from olscli.stats.arrays import Floats, ratio, sandwich, times
from olscli.stats.distributions import t_critical


def ate(model: Model, sample: Sample, experiment: Experiment) -> Results[Treatment | Failure]:
    """The model's first term is the treatment, the others are covariates, and a key is blocks."""
    sample, treatment = expanded(sample), model.terms[0][0]
    covariates = model._replace(terms=model.terms[1:])
    if {*treatment.node.columns} & {*covariates.columns, *covariates.y.node.columns}:
        raise UsageError(f"{treatment.name} is the treatment, so it cannot also be in --x or --y.")
    if treatment.slot in model.references:
        raise UsageError(f"{treatment.name} is the treatment. Name its control with --control.")
    labels = sample.levels[treatment.slot].names()
    control = control_of(sample, treatment, labels, experiment.control)
    arms = arms_of(sample, covariates, treatment)
    reasons = thin_arms(arms, labels, control)
    first_failures(bool(sample.groups), reasons)
    blocked = Blocked(covariates, sample, treatment, control) if model.keys else None
    reasons += [*(blocked.failures if blocked else ()), *lone_rows(sample, covariates, treatment)]
    failures = first_failures(bool(sample.groups), reasons)

    fit = estimate(_interacted(covariates, sample, treatment, labels[control]), sample)
    fit = fit._replace(failures={**fit.failures, **failures})
    found, collinear = _contrasts(fit, treatment)
    fit, by_design = fit.failing(collinear), blocked if not covariates.terms else None
    found = by_design.contrasts(fit) if by_design else found
    records, percents = estimate_records(found.effect), _percents(found, model, sample)
    draws = experiment.permutations
    units = Randomization(fit, sample, arms.design, treatment) if draws else None

    def side(group: int, arm: int) -> Side:
        return Side(labels[arm], int(arms.n[group, arm]), float(arms.means[group, arm, -1]))

    def versus(group: int, arm: int) -> Arm:
        test = units.test(group, arm, control, draws, experiment.seed) if units and draws else ()
        at = group * len(labels) + arm
        return replace(
            Arm(side(group, arm), records[at], percents[at], *test),
            balance=balance(arms, group, arm, control) if covariates.terms else None,
        )

    def result(group: int, account: dict[str, Any]) -> Treatment:
        found = [versus(group, a) for a in np.flatnonzero(arms.n[group]).tolist() if a != control]
        return Treatment(
            **(by_design.amended(group, account) if by_design else account),
            **asdict(found[0]),
            treatment=treatment.name,
            blocks={blocked.name: int(blocked.counts[group])} if blocked else None,
            control=side(group, control),
            arms=found,
            seed=experiment.seed if units else None,
        )

    return Results(
        account if isinstance(account, Failure) else result(group, account)
        for group, account in accounts(fit, sample)
    )


def _interacted(covariates: Model, sample: Sample, treatment: Factor, control: str) -> Model:
    """Every covariate with every arm. Beside covariates, the blocks are one too."""
    terms = covariates.terms
    for name, slot in covariates.keys.items() if terms else ():
        if (sample.levels[slot].size + len(terms) + 1) * sample.levels[treatment.slot].size > (
            limits.TERMS - sample.levels[slot].size
        ):
            raise DataError(
                f"With --x, each level of {name} takes a term in each arm, and that is past the "
                f"limit of {limits.TERMS:,} terms. Leave out --x."
            )
        others = [
            term for term in terms if [(f.slot, f.categorical) for f in term] != [(slot, True)]
        ]
        terms = [(Factor(sample.plan.keys[slot], slot, True, True),), *others]
    return covariates._replace(
        terms=[(treatment,), *terms, *((treatment, *term) for term in terms)],
        references=covariates.references | {treatment.slot: control},
    )


def _contrasts(fit: Fit, treatment: Factor) -> tuple[Contrasts, dict[int, str]]:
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
    base = np.zeros_like(weights)
    base[:, :, [*plain.values()][:-1]] = np.nan_to_num(
        fit.spread.means[:, None, [*plain.values()][:-1]]
    )
    both = np.stack([weights, base], axis=2) @ fit.solution.root.mT[:, None]
    covariance = sandwich(both, fit.covariance.middle[:, None])
    heights = times(base, fit.solution.coefficients)
    return Contrasts(fit.combinations(weights), heights, covariance), failures


def _percents(found: Contrasts, model: Model, sample: Sample) -> list[Percent | None]:
    """The effect over the control's mean, where that is clearly above zero.

    The interval is Fieller's: the r for which the t test does not reject effect − r × mean = 0.
    """
    effect, base, node = found.effect, found.base, model.y.node
    shares: Floats
    if node.op == "log":
        shares, base = np.expm1([effect.estimate, effect.ci_low, effect.ci_high]), np.exp(base)
    elif node.op in LOG_UNITS or sample.plan.kind(node) == Kind.DATE:
        return [None] * base.size
    else:
        noise = found.covariance * t_critical(model.spec.level, effect.df)[..., None, None] ** 2
        noise = np.where(effect.std_error[..., None, None] >= 0, noise, np.nan)
        square = (base**2 - noise[..., 1, 1]) * (base > 0)
        middle = ratio(effect.estimate * base - noise[..., 0, 1], square)
        reach = middle**2 - ratio(effect.estimate**2 - noise[..., 0, 0], square)
        reach = np.sqrt(np.maximum(reach, 0))
        shares = np.array([ratio(effect.estimate, base), middle - reach, middle + reach])
    table = np.vstack([100 * shares.reshape(3, -1), base.ravel()]).T
    return [Percent(*row) if math.isfinite(sum(row)) else None for row in table.tolist()]
