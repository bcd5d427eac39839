"""The passes that each kind of standard error needs."""

from functools import partial
from typing import NamedTuple

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.effects import check_room, nested_levels
from olscli.estimation.model import Equation, Model
from olscli.estimation.time_order import in_time_order
from olscli.phrases import counted
from olscli.sampling.blocks import Block, narrowed
from olscli.spec import Inference
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.covariance import Covariance
from olscli.stats.crossing import Crossing
from olscli.stats.rows import Rows, mirrored, zero_products


class Variance(NamedTuple):
    kind: str
    covariance: Covariance
    clusters: dict[str, Ints] | None = None
    lags: Ints | None = None
    repaired: Mask | None = None  # groups whose two-way covariance had a negative eigenvalue


def variance_of(model: Model, inference: Inference | None = None) -> Variance:
    inference = inference or model.blueprint.spec.inference
    if inference.se == "classical":
        return Variance("classical", covariance.classical(model.solution, model.df))
    if inference.se == "cluster":
        return _clustered(model)
    if inference.se == "hac":
        return _newey_west(model, inference.lags)
    return _heteroskedastic(model, inference.se)


def leverage(equation: Equation, block: Block, rows: Rows) -> Floats:
    hat = covariance.leverage(rows, equation.solution)
    return hat + equation.effects.leverage(block) if equation.effects else hat


def _heteroskedastic(model: Model, kind: str) -> Variance:
    equation, shape = model.equation, model.design.shape
    inflated = kind in ("hc2", "hc3")
    if inflated and len(model.absorbed) > 1:
        raise UsageError(
            f"{kind.upper()} needs each row's leverage, which is not known with several fixed "
            "effects. Use --robust or --cluster, or enter the smaller effects as C(COL)."
        )

    def start() -> tuple[Floats, dict[int, int]]:
        """The meat, and each group's first row of leverage 1."""
        return zero_products(shape), {}

    def add(state: tuple[Floats, dict[int, int]], block: Block) -> None:
        rows = equation.rows(block)
        hat = leverage(equation, block, rows) if inflated else None
        covariance.scores(rows, equation.solution, kind, hat).add_products(state[0])
        for row in np.flatnonzero(hat > covariance.FULL_LEVERAGE) if hat is not None else []:
            state[1].setdefault(0 if block.group is None else block.group[row], block.ids[row])

    halves, full = model.row_blocks.fold(start, add, lambda a, b: (a[0] + b[0], b[1] | a[1]))
    df = model.df
    for group, row_id in full.items():
        if df[group] > 0:
            model.fail(
                group,
                f"{model.study.dataset.place(row_id)}: this row has leverage 1, so it alone sets a "
                f"coefficient and {kind.upper()} is undefined. Use --se hc1, or leave the row out.",
            )
    found = covariance.heteroskedastic(model.solution, mirrored(halves), kind, model.census.n, df)
    return Variance(kind, found)


def _clustered(model: Model) -> Variance:
    equation, (groups, width) = model.equation, model.design.shape
    keys = {name: model.study.keys[slot] for name, slot in model.blueprint.clusters.items()}
    ways = list(keys.values())
    owners = [key.group for key in ways]
    pairs = crossing = None
    if len(ways) == 2:
        # Rows that share both clusters are counted twice. Most such cells hold a single row.
        size = len(ways[1].group)
        pairs = partial(_pairs, ways[0].slot, ways[1].slot, size)
        crossing = Crossing(model.blocks.map(pairs), len(ways[0].group) * size, least=2)
        owners.append(ways[0].group[crossing.cells // size])
    for owner in owners:
        check_room(len(owner), width)
    slots = [key.slot for key in ways]

    def add(totals: list[Floats], block: Block) -> None:
        scores = covariance.scores(equation.rows(block), equation.solution)
        for total, slot in zip(totals[1:], slots, strict=False):
            scores.add_sums(total, block.codes[slot].astype(np.intp))
        if crossing and pairs:
            cell = crossing.codes(pairs(block))
            shared = np.flatnonzero(cell >= 0)
            scores.take(shared).add_sums(totals[3], cell[shared])
            scores.scaled(cell < 0).add_products(totals[0])

    shapes = [(groups, width, width), *((width, len(owner)) for owner in owners)]
    alone, *sums = model.row_blocks.totals(shapes, add)
    meats = [
        Rows.of(total, owner, groups).gram() for total, owner in zip(sums, owners, strict=True)
    ]
    meat = meats[0] + meats[1] - meats[2] - mirrored(alone) if crossing else meats[0]

    counts = {name: key.per_group(groups) for name, key in keys.items()}
    for name, count in counts.items():
        for group in np.flatnonzero(count < 2):
            model.fail(group, f"{name} has only one cluster. Clustered errors need at least two.")
    fewest = np.min(list(counts.values()), axis=0)
    k = model.k - (nested_levels(model.blocks, equation.effects, ways) if equation.effects else 0)
    found = covariance.clustered(model.solution, meat, fewest, model.census.n, k)
    found, repaired = covariance.made_positive(model.solution, found) if crossing else (found, None)
    return Variance("cluster", found, clusters=counts, repaired=repaired)


def _pairs(first: int, second: int, size: int, block: Block) -> Ints:
    return block.codes[first] * np.int64(size) + block.codes[second]


def _newey_west(model: Model, given: int | None) -> Variance:
    equation, n = model.equation, model.census.n
    lags = covariance.default_lags(n) if given is None else np.full(len(n), given)
    for group in np.flatnonzero(lags >= n):
        model.fail(
            group, f"{counted(n[group], 'row')} cannot support {counted(lags[group], 'lag')}."
        )
    fitted = lags < n
    blocks = in_time_order(model)
    if not fitted.all():
        blocks = blocks.flat_map(lambda block: block.kept(fitted[block.group]))
    scores = narrowed(blocks, model.design.shape[1]).map(
        lambda block: covariance.scores(equation.rows(block), equation.solution)
    )
    meat = covariance.bartlett_meat(scores, model.design.shape, lags * fitted)
    found = covariance.heteroskedastic(model.solution, meat, "hc1", n, model.df)
    return Variance("hac", found, lags=lags)
