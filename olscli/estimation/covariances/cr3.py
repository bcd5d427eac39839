"""The cluster jackknife, and what CR2 shares with it."""

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.cluster_sums import ClusterSums
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.sampling.sample import Sample
from olscli.spec import Spec
from olscli.stats.adjustment import add_squares, adjustment
from olscli.stats.arrays import Floats, Ints, ratio, times
from olscli.stats.covariance import Covariance, from_whitened


class Adjusted(Errors, frozen=True):
    """Clustered errors from residuals that are inflated by their cluster's leverage."""

    options = frozenset({"cluster"})

    def check(self, spec: Spec) -> None:
        if spec.clusters[1:]:
            raise UsageError(f"--se {self.name} takes one --cluster. For two, leave out --se.")


class Meat:
    """Σ ss' of adjusted scores, and the directions that some one cluster alone identifies."""

    def __init__(self, equation: Equation) -> None:
        groups, width = equation.shape
        self._solution = equation.solution
        self._meat, self._unshared = np.zeros((2, groups, width, width))

    def add(self, group: Ints, power: Floats, residual_sums: Floats) -> None:
        scores = times(power.mT, residual_sums)
        add_squares(self._meat[:, :-1, :-1], scores, scores, group)

    def add_unshared(self, group: Ints, lost: Floats) -> None:
        np.add.at(self._unshared[:, :-1, :-1], group, lost)

    def covariance(self, correction: Floats | float, clusters: Ints) -> Covariance:
        found = from_whitened(self._solution, self._meat, correction, clusters - 1)
        return found._replace(unshared=self._unshared if self._unshared.any() else None)


class Jackknife(Adjusted, frozen=True):
    """(G − 1)/G × Σ dd', where d = −(I − H)⁻¹s is what leaving out a cluster does to b."""

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        if model.endogenous:
            raise UsageError(
                "--se cr3 cannot go with instruments: leaving out a cluster would change the first "
                "stage too. Use --se cr2."
            )
        (key,) = (sample.keys[slot] for slot in model.clusters.values())
        clusters, meat = ClusterSums(equation, sample.blocks, key), Meat(equation)
        for some, (sums,) in clusters:
            power, strong, lost = adjustment(sums[:, :-1, :-1], None, -1, clusters.own)
            meat.add(key.group[some], power, sums[:, -1, :-1])
            meat.add_unshared(key.group[some][strong], lost)
        count = key.per_group(clusters.groups)
        return Variance(meat.covariance(ratio(count - 1, count), count))
