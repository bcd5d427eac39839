"""An experiment's arms: which is the control, what each holds, and whether that is enough."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.design import Design
from olscli.estimation.fit import where
from olscli.estimation.model import Factor, Model
from olscli.estimation.samples import group_sizes
from olscli.phrases import listed, quoted
from olscli.reading.names import folded
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints, Mask, ratio
from olscli.stats.inference import Estimates
from olscli.stats.moments import summarise
from olscli.stats.stream import Stream

_CONTROLS = {"0", "false", "f", "no", "n", "off", "none", "control", "ctrl", "placebo", "untreated"}
_TREATED = {"treated", "treatment", "treat"}


class Arms(NamedTuple):
    """The covariates' design, and its columns' statistics as (group, arm, column)."""

    design: Design
    n: Ints
    means: Floats
    variances: Floats


class Contrasts(NamedTuple):
    """As (group, arm): the effect, and the control's mean that it is measured from."""

    effect: Estimates
    base: Floats
    covariance: Floats  # of those two, along two more axes


def control_of(sample: Sample, treatment: Factor, labels: list[str], given: str | None) -> int:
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


def arms_of(sample: Sample, covariates: Model, treatment: Factor) -> Arms:
    slot, groups = treatment.slot, len(sample.singletons)
    count = sample.levels[slot].size
    labels = {f.slot: sample.levels[f.slot].names() for f in covariates.categories}
    design = Design(covariates, labels, groups * count)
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


def thin_arms(arms: Arms, labels: list[str], control: int) -> list[dict[int, str]]:
    return [
        where(arms.n[:, control] == 0, f"No row is in the control arm, {quoted(labels[control])}."),
        where((arms.n > 0).sum(axis=1) < 2, "Every row is in one arm. An effect needs a second."),
        *(
            where(n == 1, f"The arm {quoted(label)} has one row. A standard error needs two.")
            for n, label in zip(arms.n.T, labels, strict=True)
        ),
    ]


def lone_rows(sample: Sample, covariates: Model, treatment: Factor) -> list[dict[int, str]]:
    """A row that is alone in its arm and level is fitted exactly, which hides its noise."""
    groups, arms = len(sample.singletons), sample.levels[treatment.slot].names()
    found = []
    for (factor,) in (term for term in covariates.terms if len(term) == 1 and term[0].categorical):
        levels = sample.levels[factor.slot].names()
        shape = (groups, len(levels), len(arms))

        def cell(block: Block, slot: int = factor.slot, shape: tuple[int, ...] = shape) -> Block:
            group = 0 if block.group is None else block.group
            at = (group, block.codes[slot], block.codes[treatment.slot])
            return block._replace(group=np.ravel_multi_index(at, shape))

        lone = group_sizes(sample.blocks.map(cell), math.prod(shape)).reshape(shape) == 1
        found.append(
            {
                group: f"Only one row in the arm {quoted(arms[arm])} has {factor.name} = "
                f"{quoted(levels[level])}, so its noise cannot be measured. Leave {factor.name} "
                f"out of --x, and if treatment was assigned within it, add --blocks {factor.name}."
                for group, level, arm in np.argwhere(lone)[::-1].tolist()
            }
        )
    return found


def shared_by_cluster(
    blocks: Stream[Block], cluster: Key, codes_of: Callable[[Block], Ints]
) -> tuple[Ints, Mask]:
    """A code of each cluster's rows (−1 if it has none), and whether they have others too."""
    found, mixed = np.full(len(cluster.group), -1), np.zeros(len(cluster.group), bool)
    for block in blocks:
        at, codes = block.codes[cluster.slot], codes_of(block)
        fresh = found[at] < 0
        found[at[fresh]] = codes[fresh]
        mixed[at[found[at] != codes]] = True
    return found, mixed


def balance(arms: Arms, group: int, arm: int, control: int) -> dict[str, dict[str, float]]:
    treated, others = arms.means[group, [arm, control]]
    pooled = np.sqrt(arms.variances[group, [arm, control]].mean(axis=0))
    table = np.array([treated, others, ratio(treated - others, pooled)]).T.tolist()
    names = ("treated", "control", "standardized_difference")
    return {
        name: dict(zip(names, row, strict=True))
        for name, row in list(zip(arms.design.names, table, strict=True))[1:-1]
    }
