"""The units of a randomization test, held in memory."""

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.design import Design
from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor
from olscli.phrases import counted
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints
from olscli.stats.permutation import permutation_p
from olscli.stats.rows import Rows, mirrored


class Units:
    """What is permuted: rows, or whole clusters. Each is held as its sums of products."""

    def __init__(self, fit: Fit, sample: Sample, covariates: Design, treatment: Factor) -> None:
        clusters = [sample.keys[slot] for slot in fit.model.clusters.values()]
        count = len(clusters[0].group) if clusters else int(fit.n.sum())
        position = {name: at for at, name in enumerate(fit.design.names)}
        at = np.array([position[name] for name in covariates.names])
        wanted = fit.solution.kept[:, at].sum(axis=0) > 0
        wanted[-1] = True
        width, centres = int(wanted.sum()), fit.spread.means[:, at[wanted]]
        if count * width**2 > limits.CELLS:
            raise DataError(
                f"Permuting {counted(count, 'unit')} with {counted(width - 2, 'covariate')} is "
                f"past the limit of {limits.CELLS:,} for units × terms². At this size the t test "
                "is accurate."
            )
        self.products: Floats = np.zeros((count, width, width))
        self.group, low, high = (
            np.zeros(count, int),
            np.full(count, limits.ARMS),
            np.full(count, -1),
        )
        start = 0
        for block in narrowed(sample.blocks, fit.design.shape[1]):
            size, arm = len(block.ids), block.codes[treatment.slot]
            unit = block.codes[clusters[0].slot] if clusters else np.arange(start, start + size)
            start += size
            self._add(
                block, np.asarray(covariates.rows(block).densified().dense)[wanted], centres, unit
            )
            np.minimum.at(low, unit, arm)
            np.maximum.at(high, unit, arm)
        if (low < high).any():
            raise DataError(
                f"{treatment.name} varies within {next(iter(fit.model.clusters))}, so whole "
                "clusters cannot be permuted. Leave out --cluster or --permutations."
            )
        self.arm, self.products = high, mirrored(self.products)
        order = np.argsort(self.group, kind="stable")
        self._members = np.split(order, np.cumsum(np.bincount(self.group, minlength=len(centres))))

    def _add(self, block: Block, dense: Floats, centres: Floats, unit: Ints) -> None:
        rows = (
            Rows.of(dense, block.group, len(centres))._replace(weights=block.weights).minus(centres)
        )
        rows.weighted()._replace(group=unit, shape=self.products.shape[:2]).add_products(
            self.products
        )
        self.group[unit] = 0 if block.group is None else block.group

    def test(
        self, group: int, arm: int, control: int, draws: int, seed: int
    ) -> tuple[float, int, bool]:
        units = self._members[group]
        units = units[np.isin(self.arm[units], (arm, control))]
        rng = np.random.default_rng(seed)
        return permutation_p(self.products[units], self.arm[units] == arm, draws, rng)
