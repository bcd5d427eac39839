"""Errors that may be correlated within clusters, of one kind or two."""

import numpy as np

from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.effects import nested_levels
from olscli.estimation.equation import Equation
from olscli.estimation.meat import cluster_meat, crossed_meat
from olscli.estimation.model import Model
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.stats import covariance
from olscli.stats.arrays import Floats
from olscli.stats.stream import Stream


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
        cautions = []
        if len(ways) == 2:
            found, repaired = covariance.made_positive(equation.solution, found)
            message = "The two-way covariance had negative eigenvalues; they were set to zero."
            cautions.append((repaired, Note("covariance_repaired", message)))
        return Variance(found, cautions=cautions)


def _meat(equation: Equation, blocks: Stream[Block], ways: list[Key]) -> Floats:
    meats = [cluster_meat(equation, blocks, key) for key in ways]
    if len(ways) == 1:
        return meats[0]
    # Rows that share both clusters are counted twice.
    return meats[0] + meats[1] - crossed_meat(equation, blocks, *ways)
