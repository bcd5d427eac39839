"""Errors that may be correlated within clusters, of one kind or two."""

from functools import partial

import numpy as np

from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.effects import check_room, nested_levels
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.stats import covariance
from olscli.stats.arrays import Floats, Ints
from olscli.stats.crossing import Crossing
from olscli.stats.rows import Rows, mirrored
from olscli.stats.stream import Stream

FEW_CLUSTERS = 30


class Clustered(Errors, frozen=True):
    """B (Σ ss') B × G/(G − 1) × (n − 1)/(n − k), where s = Σ ûx in each of G clusters."""

    options = frozenset({"cluster"})

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        ways = [sample.keys[key] for key in model.clusters.values()]
        counts = [key.per_group(equation.shape[0]) for key in ways]
        nested = nested_levels(sample.blocks, equation.effects, ways) if equation.effects else 0
        meat, fewest = _meat(equation, sample.blocks, ways), np.min(counts, axis=0)
        found = covariance.clustered(
            equation.solution, meat, fewest, equation.n, equation.k - nested
        )
        cautions = [
            (count < FEW_CLUSTERS, _few(name))
            for name, count in zip(model.clusters, counts, strict=True)
        ]
        if len(ways) == 2:
            found, repaired = covariance.made_positive(equation.solution, found)
            message = "The two-way covariance had negative eigenvalues; they were set to zero."
            cautions.append((repaired, Note("covariance_repaired", message)))
        return Variance(found, cautions=cautions)


def _few(name: str) -> Note:
    return Note(
        "few_clusters",
        f"{name} has fewer than {FEW_CLUSTERS} clusters, so the standard errors may be too small. "
        "With one --cluster, --se cr2, --se cr3 and --bootstrap 9999 allow for that.",
    )


def _meat(equation: Equation, blocks: Stream[Block], ways: list[Key]) -> Floats:
    groups, width = equation.shape
    owners = [key.group for key in ways]
    pairs = crossing = None
    if len(ways) == 2:
        # Rows that share both clusters are counted twice. Most such cells hold a single row.
        size = len(ways[1].group)
        pairs = partial(_pairs, ways[0].slot, ways[1].slot, size)
        crossing = Crossing(blocks.map(pairs), len(ways[0].group) * size, least=2)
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
    alone, *sums = equation.sized(blocks).totals(shapes, add)
    meats = [
        Rows.of(total, owner, groups).gram() for total, owner in zip(sums, owners, strict=True)
    ]
    return meats[0] + meats[1] - meats[2] - mirrored(alone) if crossing else meats[0]


def _pairs(first: int, second: int, size: int, block: Block) -> Ints:
    return block.codes[first] * np.int64(size) + block.codes[second]
