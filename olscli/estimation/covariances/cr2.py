"""Bell and McCaffrey's bias-reduced clustered errors, as estimatr has them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from olscli.estimation.cluster_sums import ClusterSums
from olscli.estimation.covariances.base import Variance
from olscli.estimation.covariances.cr3 import Adjusted, Meat
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.sampling.sample import Sample
from olscli.stats.adjustment import adjustment
from olscli.stats.arrays import Floats, Ints, diagonal, ratio
from olscli.stats.satterthwaite import Loadings, satterthwaite

_HELD = 21_000_000


class BiasReduced(Adjusted, frozen=True):
    """B (Σ ss') B, where s = X'W A û and A⁻² is the cluster's block of (I − H)(I − H)'."""

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        (key,) = (sample.keys[slot] for slot in model.clusters.values())
        weighted = model.spec.weights is not None
        clusters = ClusterSums(equation, sample.blocks, key, (0, 1, 2) if weighted else (1,))
        design = _Weighted(clusters) if weighted else _Unweighted(clusters)
        meat, length = Meat(equation), (clusters.size - clusters.local) * (1 + weighted)

        def loadings(meat: Meat | None = None) -> Iterator[Loadings]:
            return (design.add(key.group[some], sums, meat) for some, sums in clusters)

        # The degrees of freedom need the loadings again. Too many to hold are made afresh.
        hold = len(key.group) * length * clusters.own <= _HELD
        held = [part for part in loadings(meat) if hold]
        again, counts = held.__iter__ if hold else loadings, key.per_group(clusters.groups)
        df = partial(satterthwaite, again, design.inner, int(counts.max()), length)
        found = meat.covariance(1.0, counts)
        return Variance(found._replace(own_df=lambda whitened: df(whitened[..., :-1])))


class _Unweighted:
    """The block is I − XX'."""

    inner = None

    def __init__(self, clusters: ClusterSums) -> None:
        self._own = clusters.own

    def add(self, group: Ints, sums: list[Floats], meat: Meat | None) -> Loadings:
        leverage, own = sums[0][:, :-1, :-1], self._own
        power, strong, lost = adjustment(leverage, None, -0.5, own)
        if meat:
            meat.add(group, power, sums[0][:, -1, :-1])
            meat.add_unshared(group[strong], lost)
        squares = leverage[:, :own, :own].copy()
        squares[strong] -= lost
        return Loadings(group, leverage @ power, squares, strong)


class _Weighted:
    """The block is I + UCU', with U = (WX, X), C = ((0, −I), (−I, Ω)) and Ω = X'W²X."""

    def __init__(self, clusters: ClusterSums) -> None:
        self._own, self._shared = clusters.own, clusters.size - clusters.local
        omega = clusters.whole(2)
        # A typical weight. With it as their unit, the two halves of U are of one size.
        rank = (diagonal(omega) > 0).sum(axis=1)
        self._unit = np.where(rank, ratio(diagonal(omega).sum(axis=1), rank), 1)[:, None, None]
        self._omega = omega / self._unit
        self.inner = _inner(self._omega)

    def add(self, group: Ints, sums: list[Floats], meat: Meat | None) -> Loadings:
        own, shared, unit = self._own, self._shared, self._unit[group]
        plain, leverage, squared = (each[:, :-1, :-1] for each in sums)
        s = np.block([[squared / unit, leverage], [leverage, plain * unit]])
        size = leverage.shape[1]
        omega = s[:, :size, :size].copy()  # Local dummies are zero in all other clusters.
        omega[:, :shared, :shared] = self._omega[group]
        power, strong, lost = adjustment(s, _inner(omega), -0.5, own)
        if meat:
            meat.add(
                group, power, np.hstack([sums[1][:, -1, :-1], sums[0][:, -1, :-1] * unit[:, 0]])
            )
            alone = diagonal(leverage).sum(axis=1) > 0.5
            _, checked, unshared = adjustment(leverage[alone], None, -1, own)
            meat.add_unshared(group[alone][checked], unshared)
        squares = s[:, :own, :own].copy()
        squares[strong] -= lost
        z = s @ power
        first = z[:, :shared] - omega[:, :shared, shared:] @ z[:, size + shared :]
        return Loadings(group, np.hstack([first, z[:, size : size + shared]]), squares, strong)


def _inner(omega: Floats) -> Floats:
    minus = np.broadcast_to(-np.eye(omega.shape[1]), omega.shape)
    return np.block([[np.zeros_like(omega), minus], [minus, omega]])
