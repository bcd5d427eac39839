"""Notes on a fitted model: what was dropped, and what should be read with care."""

from collections import defaultdict

import numpy as np

from olscli.estimation.model import Model
from olscli.estimation.variance import Variance
from olscli.phrases import listed
from olscli.results import Note
from olscli.stats.arrays import Mask, diagonal

FEW_CLUSTERS = 30


def cautions(model: Model, variance: Variance) -> dict[int, list[Note]]:
    """For each group that has any."""
    notes: dict[int, list[Note]] = defaultdict(list)
    solution, names, blueprint = model.solution, model.design.names, model.blueprint
    standing = np.ones(len(model.k), bool)
    standing[list(model.failures)] = False

    def add(groups: Mask, code: str, message: str) -> None:
        note = Note(code=code, message=message)
        for group in np.flatnonzero(groups & standing).tolist():
            notes[group].append(note)

    for group, column in np.argwhere((model.used & ~solution.kept)[:, :-1] & standing[:, None]):
        notes[int(group)].append(Note(code="collinear", message=_repeats(model, group, column)))
    for factor in blueprint.categories:
        single = (model.census.levels[factor.slot] > 0).sum(axis=1) == 1
        add(single, "collinear", f"{factor.name} has a single level, so it adds nothing.")
    inflation = diagonal(solution.whitener) ** 2 * model.moments.variation()
    for column in np.flatnonzero(
        (inflation > 1e12).any(axis=0) | (solution.rounding > 1e-5).any(axis=0)
    ):
        computed = any(factor.node.args for factor in model.design.columns[column].term)
        add(
            (inflation[:, column] > 1e12) | (computed & (solution.rounding[:, column] > 1e-5)),
            "near_collinear",
            f"{names[column]} very nearly repeats the terms before it, so rounding in the data "
            "moves its coefficient. For a power, centre first, as in I((x - 2000)^2).",
        )
    flat = model.spread.variation[:, -1] == 0
    add(flat, "constant_y", f"{names[-1]} is constant, so there is nothing to explain.")
    add(model.df == 0, "no_df", "There are as many coefficients as rows, so no standard errors.")
    add(
        (solution.ssr == 0) & (model.df > 0) & ~flat,
        "perfect_fit",
        "The fit is perfect, so t and p are undefined.",
    )
    if not blueprint.intercept:
        add(
            model.sums.constant,
            "spans_constant",
            "The terms add up to a constant, so R² and F are those of a model with an intercept.",
        )
    for name, count in (variance.clusters or {}).items():
        add(
            count < FEW_CLUSTERS,
            "few_clusters",
            f"{name} has fewer than {FEW_CLUSTERS} clusters, so the standard errors may be too "
            "small.",
        )
    if variance.repaired is not None:
        add(
            variance.repaired,
            "covariance_repaired",
            "The two-way covariance had negative eigenvalues; they were set to zero, as in fixest.",
        )
    return notes


def _repeats(model: Model, group: int, column: int) -> str:
    names = model.design.names
    squares = np.abs(diagonal(model.moments.about(model.solution.anchor).gram.high)[group])
    shares = np.abs(model.solution.combinations[group, column]) * np.sqrt(squares)
    others = [names[at] for at in np.flatnonzero(shares[:column] > 1e-7 * shares[column])]
    within = model.absorbed and squares[column] <= 1e-14 * model.spread.variation[group, column]
    if model.spread.variation[group, column] == 0:
        reason = (
            "it is constant, like the intercept" if model.blueprint.intercept else "it is constant"
        )
    elif within or not others:
        reason = f"the fixed effects of {listed(model.absorbed)} absorb it"
        reason = reason if model.absorbed else "it is constant but for rounding"
    else:
        reason = f"it is collinear with {listed(others)}{' and the effects' * bool(model.absorbed)}"
    return f"{names[column]} was dropped: {reason}."
