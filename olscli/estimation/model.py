"""Estimating a model's coefficients, in every group at once."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple, SupportsInt

import numpy as np

from olscli.errors import DataError
from olscli.estimation.blueprint import Blueprint
from olscli.estimation.design import Design
from olscli.estimation.effects import Effects, RowsOf, Spread, absorb
from olscli.estimation.study import Study
from olscli.formula.terms import term_name
from olscli.phrases import counted, listed, quoted
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, Ints, Mask, add_by
from olscli.stats.inference import Decomposition, decompose
from olscli.stats.moments import Moments, summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import Solution, solve
from olscli.stats.stream import Stream


class Census(NamedTuple):
    n: Ints
    log_weights: Floats
    levels: dict[int, Floats]  # for each category, by key: rows in (group, level)


class Equation(NamedTuple):
    """A solved regression. It holds no data, so it can be sent to a cluster's workers."""

    raw: RowsOf
    effects: Effects | None
    solution: Solution

    def rows(self, block: Block) -> Rows:
        """The block as the solution sees it: anchored, and with any effects taken out."""
        if self.effects:
            return self.effects.remove(self.raw(block), block)
        return self.raw(block).minus(self.solution.anchor)

    def residuals(self, block: Block) -> Floats:
        return self.rows(block).dot(self.solution.residual)


class Model(NamedTuple):
    study: Study
    design: Design
    equation: Equation
    moments: Moments
    spread: Spread
    sums: Decomposition  # within the effects, if there are any
    used: Mask
    census: Census
    references: dict[int, Ints]  # for each category, by key: each group's reference level
    absorbed: dict[str, Ints]  # levels in each group
    k: Ints  # parameters, the effects among them
    failures: dict[int, str]  # by group

    @property
    def blueprint(self) -> Blueprint:
        return self.design.blueprint

    @property
    def solution(self) -> Solution:
        return self.equation.solution

    @property
    def df(self) -> Ints:
        return self.census.n - self.k

    @property
    def slopes(self) -> Ints:
        """The coefficients beyond a constant."""
        return self.solution.kept.sum(axis=1) - (self.sums.constant & (not self.absorbed))

    @property
    def blocks(self) -> Stream[Block]:
        return self.study.blocks

    @property
    def dense_blocks(self) -> Stream[Block]:
        """Blocks that are small enough for their dummies to be spelt out."""
        return narrowed(self.blocks, self.design.shape[1])

    @property
    def row_blocks(self) -> Stream[Block]:
        """Blocks that are small enough for the equation's rows and scores."""
        return self.dense_blocks if self.absorbed or self.solution.delicate else self.blocks

    def weighted_sum(self, values: Callable[[Block], Floats]) -> float:
        def total(block: Block) -> float:
            found = values(block)
            return float(found.sum() if block.weights is None else found @ block.weights)

        return self.row_blocks.map(total).reduce(float.__add__)

    def is_dummy(self, column: int) -> bool:
        """Whether a column holds only 0 and 1: within [0, 1], no other has as much variation."""
        tally, spread = self.study.sample.tally, self.spread
        slots = [f.slot for f in self.design.columns[column].term if not f.categorical]
        if any((tally.low[slot], tally.high[slot]) != (0, 1) for slot in slots):
            return False
        mean = spread.means[0, column]
        return bool(
            spread.variation[0, column] > (1 - 1e-11) * spread.weight[0] * mean * (1 - mean)
        )

    def fail(self, group: SupportsInt, reason: str) -> None:
        """One group's failure leaves the others standing. Without --by it is an error."""
        if not self.study.sample.groups:
            raise DataError(reason)
        self.failures.setdefault(int(group), reason)


def estimate(study: Study, index: int = 0) -> Model:
    blueprint, sample = study.blueprints[index], study.sample
    _check_precision(study, blueprint)
    labels = {f.slot: sample.levels[f.slot].names() for f in blueprint.categories}
    design = Design(blueprint, labels, study.groups)
    if sample.moments:
        rows, logs = sample.tally.rows["used"], sample.tally.log_weights
        census = Census(np.array([rows]), np.array([logs]), {})
    else:
        census = _census(study.blocks, study.groups, {k: len(v) for k, v in labels.items()})
    present = {key: counts > 0 for key, counts in census.levels.items()}
    references = {
        f.slot: _reference(study, blueprint, f.slot, present[f.slot]) for f in blueprint.categories
    }
    used = design.used(present, references)
    keys = {name: study.keys[slot] for name, slot in blueprint.absorb.items()}
    known = sample.moments[index] if sample.moments else None
    equation, moments, spread = regress(study.blocks, design.rows, used, [*keys.values()], known)
    absorbed = {n: key.per_group(study.groups) for n, key in keys.items()}
    k = equation.solution.kept.sum(axis=1) + (equation.effects.rank if equation.effects else 0)
    sums = decompose(moments, used, equation.solution, bool(absorbed))
    model = Model(
        study, design, equation, moments, spread, sums, used, census, references,
        absorbed, k, {},
    )  # fmt: skip
    _check_estimable(model)
    return model


def regress(
    blocks: Stream[Block],
    rows_of: RowsOf,
    used: Mask,
    keys: list[Key],
    moments: Moments | None = None,
) -> tuple[Equation, Moments, Spread]:
    """Least squares of the last column of some rows on the other `used` ones and the effects."""
    shape = (used.shape[0], used.shape[1])
    if not keys:
        moments = moments or summarise(blocks.map(rows_of), shape, used)
        spread = Spread(moments.weight, moments.means(), moments.variation())
        return Equation(rows_of, None, solve(moments, used)), moments, spread
    effects, spread, moments, noise = absorb(blocks, rows_of, used, keys)
    return Equation(rows_of, effects, solve(moments, used, noise)), moments, spread


def _census(blocks: Stream[Block], groups: int, sizes: dict[int, int]) -> Census:
    def add(totals: list[Floats], block: Block) -> None:
        rows, group = len(block.ids), block.group
        add_by(totals[0], group, 1.0, rows)
        if block.weights is not None:
            add_by(totals[1], group, np.log(block.weights), rows)
        for total, (key, size) in zip(totals[2:], sizes.items(), strict=True):
            np.add.at(
                total.reshape(-1), block.codes[key] + (0 if group is None else group * size), 1.0
            )

    shapes = [(groups,), (groups,), *((groups, size) for size in sizes.values())]
    n, logs, *levels = blocks.totals(shapes, add)
    return Census(n.astype(np.int64), logs, dict(zip(sizes, levels, strict=True)))


def _reference(study: Study, blueprint: Blueprint, key: int, present: Mask) -> Ints:
    """The level asked for, in each group that has it, and otherwise the group's first."""
    first = present.argmax(axis=1)
    if (label := blueprint.references.get(key)) is None:
        return first
    levels = study.sample.levels[key]
    level = levels.level_of(label)
    if level is None or not present[:, level].any():
        known = compress(levels.names(), present.sum(axis=0).tolist())
        raise DataError(
            f"{study.sample.plan.keys[key].name} has no level {quoted(label)} in the rows used. "
            f"Its levels are {listed(known)}."
        )
    return np.where(present[:, level], level, first)


def _check_precision(study: Study, blueprint: Blueprint) -> None:
    tally = study.sample.tally
    for factor in (f for f in (*blueprint.factors, blueprint.y) if not f.categorical):
        low, high = tally.low[factor.slot], tally.high[factor.slot]
        size = max(-low, high)
        if size > 2**53 and high - low < 1e-9 * size:
            raise DataError(
                f"{factor.name} varies, if at all, only in the last digits of numbers near "
                f"{size:.3g}, beyond the precision of float64. Subtract a starting value from it "
                "in the file, or use coarser units."
            )


def _check_estimable(model: Model) -> None:
    n, blueprint = model.census.n, model.blueprint
    wanted = model.used[:, :-1].sum(axis=1)
    rank = model.solution.kept.sum(axis=1)
    short = (n < model.k) | ((n < wanted) & (rank == n))
    for group in np.flatnonzero(short | (n == 0)):
        needed = max(wanted[group], model.k[group], 1)
        model.fail(
            group,
            f"{counted(n[group], 'row')} cannot give {counted(needed, 'coefficient')}. "
            "Use more rows or fewer terms.",
        )
    if blueprint.terms:
        names = listed(map(term_name, blueprint.terms))
        within = f" within the levels of {listed(blueprint.absorb)}" if blueprint.absorb else ""
        for group in np.flatnonzero(model.slopes < 1):
            model.fail(
                group,
                f"There is no variation in {names}{within}, so no slope can be estimated. "
                "A regression needs an x that is not constant.",
            )
