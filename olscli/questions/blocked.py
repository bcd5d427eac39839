"""`ate --blocks`: the difference in means within blocks or pairs, as estimatr has it.

A cell is one arm of one block. A unit is what was assigned: a row, or a whole cluster.
"""

from typing import Any

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.equation import Equation, products_of
from olscli.estimation.fit import Fit, where
from olscli.estimation.model import Factor, Model
from olscli.estimation.samples import group_sizes
from olscli.phrases import counted, quoted
from olscli.questions.arms import Contrasts, shared_by_cluster
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints, Mask, add_by, ratio
from olscli.stats.inference import estimates
from olscli.stats.rows import Rows

_MIXED = Note(
    "mixed_blocks",
    "Some blocks are pairs and others are larger. A pair has no variance of its own, so the "
    "standard error comes from how the effect differs across all the blocks.",
)


class Blocked:
    """Arrays are (blocks, arms) or (groups, arms), for the comparison of each arm with control."""

    def __init__(self, model: Model, sample: Sample, treatment: Factor, control: int) -> None:
        if len(model.keys) > 1:
            raise UsageError("--blocks takes one column. For each pair of two, write a^b.")
        ((self.name, self._slot),) = model.keys.items()
        self._key = key = sample.keys[self._slot]
        self._labels, self._control = sample.levels[treatment.slot].names(), control
        self._groups, arms = len(sample.singletons), len(self._labels)
        self.counts, self._shape = key.per_group(self._groups), (len(key.group), arms)

        def cell(block: Block) -> Ints:
            return block.codes[key.slot] * np.int32(arms) + block.codes[treatment.slot]

        self._sample = sample._replace(
            blocks=sample.blocks.map(lambda b: b._replace(group=cell(b)))
        )
        cells = len(key.group) * arms
        self._rows = units = group_sizes(self._sample.blocks, cells)
        for name, slot in model.clusters.items():
            cluster = sample.keys[slot]
            owner, mixed = shared_by_cluster(sample.blocks, cluster, cell)
            if mixed.any():
                raise DataError(
                    f"{treatment.name} or {self.name} varies within {name}. With --blocks, "
                    "--cluster names what was assigned whole, inside one block. If single rows "
                    "were assigned, leave it out."
                )
            keys = sample.keys | {slot: Key(cluster.slot, np.maximum(owner, 0), owner >= 0)}
            self._sample = self._sample._replace(keys=keys)
            units = keys[slot].per_group(cells)

        units = units.reshape(self._shape)
        others = np.arange(arms) != control
        compared = ((self._total(units) > 0) & others)[key.group]
        self._units = (units + units[:, [control]]) * compared
        fewest, self._in = np.minimum(units, units[:, [control]]), self._units > 0
        self._blocks, pairs = self._total(self._in), self._total(self._units == 2)
        self._paired = (pairs > 0) | (self._total(self._in & (fewest == 1)) == self._blocks)
        self._paired &= self._blocks > 0
        self._mixed = (pairs > 0) & (pairs < self._blocks)
        paired, unit = self._paired.any(axis=1), "cluster" if model.clusters else "row"
        short = self._in & (fewest < np.where(self._paired, 1, 2)[key.group])
        self.failures = [
            self._too_few(short, units, unit),
            where(
                (self._paired & (self._blocks == 1)).any(axis=1),
                f"{self.name} has a single pair. A standard error needs two.",
            ),
            *(
                where(
                    paired & bool(given),
                    f"{self.name} has blocks with one {unit} in an arm, as pairs do, and their "
                    f"standard error allows no {option}. Leave out {option}.",
                )
                for option, given in (("--x", model.terms), ("--weights", model.spec.weights))
            ),
        ]

    def _total(self, values: Floats | Ints | Mask) -> Floats:
        """Over each group's blocks."""
        return np.array([np.bincount(self._key.group, v, self._groups) for v in values.T], float).T

    def _too_few(self, short: Mask, units: Ints, unit: str) -> dict[int, str]:
        if not short.any():
            return {}
        levels, _ = shared_by_cluster(self._sample.blocks, self._key, lambda b: b.codes[self._slot])
        names, at = self._sample.levels[self._slot].names(), np.flatnonzero(short.any(axis=1))
        found = {}
        for group, first, count in zip(
            *np.unique(self._key.group[at], True, False, True), strict=True
        ):
            block = at[first]
            arm = min(int(short[block].argmax()), self._control, key=lambda arm: units[block, arm])
            found[int(group)] = (
                f"{self.name} = {quoted(names[levels[block]])} has "
                f"{counted(int(units[block, arm]), unit)} in the arm {quoted(self._labels[arm])}"
                + f", and {counted(int(count) - 1, 'other block')} too few"
                * (int(count) > 1)
                + ". Each arm needs one in every pair, or two in every larger block. Leave such "
                "blocks out with --where, for the effect in the rest."
            )
        return found

    def contrasts(self, fit: Fit) -> Contrasts:
        control, owner = [self._control], self._key.group
        centres = np.nan_to_num(fit.spread.means[:, -1])
        weights, means = self._means(fit.model.y.slot, centres[owner].repeat(self._shape[1]))
        sizes = (weights + weights[:, control]) * self._in
        shares = ratio(sizes, self._total(sizes)[owner], 0.0)
        own = [means - means[:, control], means[:, control] + centres[owner, None]]
        effect, base = overall = [self._total(shares * each) for each in own]

        # Pairs: the spread of the blocks' estimates, each times its size (Imai et al. 2009).
        alike = (self._mixed & (not fit.model.clusters))[owner]
        scale = np.where(alike, 1, shares * self._blocks[owner])
        gaps = [(scale * o - t[owner]) * self._in for o, t in zip(own, overall, strict=True)]
        divisor = self._blocks * (self._blocks - 1)
        covariance = np.array([[ratio(self._total(a * b), divisor) for a in gaps] for b in gaps])
        if (~self._paired & (self._blocks > 0)).any():
            variances = self._variances(fit)
            treated, others = (
                self._total(shares**2 * v) for v in (variances, variances[:, control])
            )
            within = np.array([[treated + others, -others], [-others, others]])
            covariance = np.where(self._paired, covariance, within)
        df = np.where(self._paired, self._blocks - 1, self._total(self._units) - 2 * self._blocks)
        variance = covariance[0, 0] * (covariance[0, 0] > 1e-26 * (effect**2 + base**2))
        found = estimates(effect, variance, df, fit.model.spec.level)
        return Contrasts(found, base, np.moveaxis(covariance, (0, 1), (2, 3)))

    def _means(self, y: int, centres: Floats) -> tuple[Floats, Floats]:
        """Each cell's weight, and its mean less its centre."""

        def add(totals: list[Floats], block: Block) -> None:
            weights = 1.0 if block.weights is None else block.weights
            centred = block.values[y] - centres[block.group]
            add_by(totals[0], block.group, weights, len(block.ids))
            add_by(totals[1], block.group, centred * weights, len(block.ids))

        weights, sums = self._sample.blocks.totals([centres.shape] * 2, add)
        return weights.reshape(self._shape), ratio(sums, weights, 0.0).reshape(self._shape)

    def _variances(self, fit: Fit) -> Floats:
        """Of each cell's mean, by HC2 or CR2, with the cells as the groups of a constant's fit."""
        y, cells = fit.model.y.slot, len(self._rows)

        def rows(block: Block) -> Rows:
            columns = [np.ones(len(block.ids)), block.values[y]]
            return Rows.of(columns, block.group, cells)._replace(weights=block.weights)

        used = np.ones((cells, 2), bool)
        solution = products_of(self._sample.blocks, rows, used, []).solve(used)
        found = fit.errors.of(Equation(rows, None, solution, self._rows), fit.model, self._sample)
        variances = found.covariance.middle[:, 0, 0] * solution.bread[:, 0, 0]
        return np.nan_to_num(variances).reshape(self._shape)

    def amended(self, group: int, account: dict[str, Any]) -> dict[str, Any]:
        return account | {
            "se_type": "paired" if self._paired[group].any() else "blocked",
            "notes": account["notes"] + [_MIXED] * bool(self._mixed[group].any()),
        }
