"""Notes on a fitted model: what was dropped, and what should be read with care."""

from collections import defaultdict
from itertools import compress
from typing import Literal

import numpy as np

from olscli.estimation.fit import Fit
from olscli.phrases import listed
from olscli.results import Note
from olscli.stats import inference
from olscli.stats.arrays import Mask, diagonal
from olscli.stats.solve import Solution

FEW_CLUSTERS = 30

# Whether the command has a bootstrap for this model, so that no advice names one that it lacks.
Bootstrapping = Literal["lacking", "offered", "drawn"]


def cautions(fit: Fit, bootstrap: Bootstrapping) -> dict[int, list[Note]]:
    """For each group that has any."""
    notes: dict[int, list[Note]] = defaultdict(list)
    solution, names, model = fit.solution, fit.design.names, fit.model
    standing = np.ones(len(fit.n), bool)
    standing[list(fit.failures)] = False

    def add(groups: Mask, code: str, message: str) -> None:
        note = Note(code=code, message=message)
        for group in np.flatnonzero(groups & standing).tolist():
            notes[group].append(note)

    plain = fit.stages.ols.solution if fit.stages else solution
    for group, column in np.argwhere((fit.used & ~plain.kept)[:, :-1] & standing[:, None]):
        notes[int(group)].append(Note("collinear", why_dropped(fit, plain, group, column)))
    for factor in model.categories:
        single = (fit.counts.levels[factor.slot] > 0).sum(axis=1) == 1
        add(single, "collinear", f"{factor.name} has a single level, so it adds nothing.")
    inflation = diagonal(plain.whitener) ** 2 * fit.products.moments.variation()
    inflation[:, list(fit.design.monomials)] = 0  # Their digits are exact.
    for column in np.flatnonzero(
        (inflation > 1e12).any(axis=0) | (plain.rounding > 1e-5).any(axis=0)
    ):
        computed = any(factor.node.args for factor in fit.design.columns[column].term)
        add(
            (inflation[:, column] > 1e12) | (computed & (plain.rounding[:, column] > 1e-5)),
            "near_collinear",
            f"{names[column]} very nearly repeats the terms before it, so rounding in the data "
            "moves its coefficient. For a power, centre first, as in I((x - 2000)^2).",
        )
    flat = fit.spread.variation[:, -1] == 0
    add(flat, "constant_y", f"{names[-1]} is constant, so there is nothing to explain.")
    add(fit.df == 0, "no_df", "There are as many coefficients as rows, so no standard errors.")
    add(
        (solution.ssr == 0) & (fit.df > 0) & ~flat,
        "perfect_fit",
        "The fit is perfect, so t and p are undefined.",
    )
    if not model.intercept:
        add(
            fit.sums.constant,
            "spans_constant",
            "The terms add up to a constant, so R² and F are those of a model with an intercept.",
        )
    for name, count in fit.clusters.items() if fit.errors.name == "cluster" else ():
        add(
            count < FEW_CLUSTERS,
            "few_clusters",
            f"{name} has fewer than {FEW_CLUSTERS} clusters, so the standard errors may be too "
            f"small. {_for_few_clusters(fit, bootstrap)}",
        )
    for groups, note in fit.variance.cautions:
        add(groups, note.code, note.message)
    unknown = np.isnan(inference.variances(solution, fit.covariance)) & solution.kept
    lone = fit.covariance.rests_on_one(solution.root.mT)
    lone |= False if fit.covariance.lone is None else fit.covariance.lone
    for group in np.flatnonzero(unknown.any(axis=1) & standing & (fit.df > 0)).tolist():
        notes[group] += _no_errors(fit, unknown[group], unknown[group] & lone[group])
    return notes


def _for_few_clusters(fit: Fit, bootstrap: Bootstrapping) -> str:
    if bootstrap == "drawn":
        return "Trust the bootstrap's p and interval."
    lead = "With one --cluster, " * (len(fit.clusters) > 1)
    if fit.model.endogenous:
        return f"{lead}--se cr2 allows for that."
    more = ", as does --bootstrap 9999 in fit and compare" * (bootstrap == "offered")
    return f"{lead}--se cr2 and --se cr3 allow for that{more}."


def _no_errors(fit: Fit, unknown: Mask, lone: Mask) -> list[Note]:
    zero = "zero but for rounding" + ", or negative" * (fit.covariance.unrepaired is not None)
    causes = {
        "one cluster alone sets it apart from the rest, and clustering cannot measure the noise in "
        "one cluster": lone,
        f"its variance comes out as {zero}, as when the terms fit each cluster "
        "or row exactly": unknown & ~lone,
    }
    return [
        Note(
            "no_std_error",
            f"No standard error for {listed(compress(fit.design.names, some))}: {why}.",
        )
        for why, some in causes.items()
        if some.any()
    ]


def why_dropped(fit: Fit, solution: Solution, group: int, column: int) -> str:
    names = fit.design.names
    squares = np.abs(diagonal(fit.products.moments.about(solution.anchor).gram.high)[group])
    shares = np.abs(solution.combinations[group, column]) * np.sqrt(squares)
    others = [names[at] for at in np.flatnonzero(shares[:column] > 1e-7 * shares[column])]
    within = fit.absorbed and squares[column] <= 1e-14 * fit.spread.variation[group, column]
    if fit.spread.variation[group, column] == 0:
        reason = "it is constant, like the intercept" if fit.model.intercept else "it is constant"
    elif within or not others:
        reason = f"the fixed effects of {listed(fit.absorbed)} absorb it"
        reason = reason if fit.absorbed else "it is constant but for rounding"
    else:
        reason = f"it is collinear with {listed(others)}{' and the effects' * bool(fit.absorbed)}"
    return f"{names[column]} was dropped: {reason}."
