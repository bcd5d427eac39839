"""The units of a randomization test: rows, or whole clusters, each as its sums of products."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from olscli.errors import DataError
from olscli.estimation.design import Design
from olscli.estimation.fit import Fit
from olscli.estimation.meat import in_ranges
from olscli.estimation.model import Factor
from olscli.questions.arms import shared_by_cluster
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.sample import Sample
from olscli.stats import permutation
from olscli.stats.arrays import Floats, Ints
from olscli.stats.permutation import Units
from olscli.stats.rows import Rows, mirrored, zero_products
from olscli.stats.stream import Stream

_RANGE_CELLS = 4_000_000

Labelled = tuple[Floats, Ints, Ints]  # each unit's products, stratum and arm


class Randomization:
    """A stratum is a block of the experiment, or else a whole --by group."""

    def __init__(self, fit: Fit, sample: Sample, covariates: Design, treatment: Factor) -> None:
        self._blocks, self._covariates, self._arm = (
            sample.blocks,
            covariates,
            partial(_codes, treatment.slot),
        )
        position = {name: at for at, name in enumerate(fit.design.names)}
        at = np.array([position[name] for name in covariates.names])
        self._wanted = fit.solution.kept[:, at].sum(axis=0) > 0
        self._wanted[-1] = True
        self._centres = fit.spread.means[:, at[self._wanted]]
        groups, self._width = self._centres.shape
        key = next((sample.keys[slot] for slot in fit.model.keys.values()), None)
        self._stratum = partial(_codes, key.slot if key else None)
        owners = key.group if key else np.arange(groups)
        self._first = np.searchsorted(owners, np.arange(groups + 1))  # of each group's strata

        count, self._cluster = int(fit.n.sum()), None
        for name, slot in fit.model.clusters.items():
            self._cluster = cluster = sample.keys[slot]
            count = len(cluster.group)
            self._arms, mixed = shared_by_cluster(sample.blocks, cluster, self._arm)
            self._strata, _ = shared_by_cluster(sample.blocks, cluster, self._stratum)
            if mixed.any():
                raise DataError(
                    f"{treatment.name} varies within {name}, so whole clusters cannot be permuted. "
                    f"If it was assigned at random within each, use --blocks {name} in place of "
                    "--cluster."
                )
        self._held: Labelled | None = None
        if count * self._width**2 <= permutation.HELD_CELLS and (groups > 1 or self._cluster):
            products, strata, arms = map(
                np.concatenate, zip(*self._units(sample.blocks), strict=True)
            )
            order = np.argsort(strata, kind="stable")
            self._held = products[order], strata[order], arms[order]

    def test(
        self, group: int, arm: int, control: int, draws: int, seed: int
    ) -> tuple[float, int, bool]:
        first, end = self._first[group : group + 2].tolist()

        def parts() -> Iterator[Labelled]:
            if self._held:
                some = slice(*np.searchsorted(self._held[1], [first, end]))
                yield self._held[0][some], self._held[1][some], self._held[2][some]
            elif len(self._centres) > 1:
                yield from self._units(
                    self._blocks.flat_map(lambda b: b.kept(_codes(None, b) == group))
                )
            else:
                yield from self._units(self._blocks)

        def units() -> Iterator[Units]:
            for products, strata, arms in parts():
                chosen = ((arms == arm) | (arms == control)) & (first <= strata) & (strata < end)
                found = Units(products, strata - first, arms == arm)
                yield found if chosen.all() else found.take(chosen)

        return permutation.permutation_p(units, end - first, self._width, draws, seed)

    def _units(self, blocks: Stream[Block]) -> Iterator[Labelled]:
        width = self._width
        blocks = narrowed(blocks, max(width**2, self._covariates.shape[1]))
        if not self._cluster:
            for block in blocks:
                z = np.asarray(self._rows(block).dense).T.copy()
                yield z[:, :, None] * z[:, None, :], self._stratum(block), self._arm(block)
            return
        shares = np.full(len(self._cluster.group), min(width**2 / _RANGE_CELLS, 1))
        for some, part in in_ranges(blocks, self._cluster, shares):
            shape = (some.stop - some.start, width)
            halves = zero_products(shape)
            for block in part:
                unit = block.codes[self._cluster.slot] - np.intp(some.start)
                self._rows(block)._replace(group=unit, shape=shape).add_products(halves)
            yield mirrored(halves), self._strata[some], self._arms[some]

    def _rows(self, block: Block) -> Rows:
        """√w (1, covariates, y), centred."""
        dense = np.asarray(self._covariates.rows(block).densified().dense)[self._wanted]
        rows = Rows.of(dense, block.group, len(self._centres))._replace(weights=block.weights)
        return rows.minus(self._centres).weighted()


def _codes(slot: int | None, block: Block) -> Ints:
    """Of a key, or with none of the --by group."""
    if slot is not None:
        return block.codes[slot]
    return np.zeros(len(block.ids), np.int32) if block.group is None else block.group
