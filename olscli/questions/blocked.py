"""`ate --blocks`: the difference in means within blocks or pairs, as estimatr has it.

A cell is one arm of one block. A unit is what was assigned: a row, or a whole cluster.
"""

from collections.abc import Callable, Sequence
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
from olscli.stats.arrays import Floats, Ints, add_by, ratio, slices
from olscli.stats.inference import estimates
from olscli.stats.rows import Rows

_BATCH_CELLS = 200_000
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
        if self.name == treatment.name:
            raise UsageError(f"{self.name} is the treatment. Each block must hold both arms.")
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
        self._rows = units = group_sizes(self._sample.blocks, cells).reshape(self._shape)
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
            units = keys[slot].per_group(cells).reshape(self._shape)

        self._units = units
        self._compared = (self._totals(lambda some: [units[some]])[0] > 0) & (
            np.arange(arms) != control
        )

        def census(some: slice) -> list[Any]:
            both, fewest = self._sizes(some)
            return [both, both > 0, both == 2, (both > 0) & (fewest == 1)]

        self._size, self._blocks, pairs, lone = self._totals(census)
        self._paired = ((pairs > 0) | (lone == self._blocks)) & (self._blocks > 0)
        self._mixed = (pairs > 0) & (pairs < self._blocks)
        paired, unit = self._paired.any(axis=1), "cluster" if model.clusters else "row"
        self.failures = [
            self._too_few(unit),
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

    def _batches(self) -> list[slice]:
        """There may be millions of pairs, so what is derived from them is never held whole."""
        return slices(self._shape[0], _BATCH_CELLS // self._shape[1])

    def _totals(self, values: Callable[[slice], Sequence[Any]]) -> Floats:
        """Of each of the values, over each group's blocks."""
        sums = (
            [
                [np.bincount(self._key.group[some], v, self._groups) for v in a.T]
                for a in values(some)
            ]
            for some in self._batches()
        )
        return np.asarray(sum(map(np.array, sums)), float).mT

    def _sizes(self, some: slice) -> tuple[Ints, Ints]:
        """The units of the arm and the control together, and of the smaller."""
        units, control = self._units[some], self._units[some, self._control, None]
        return (units + control) * self._compared[self._key.group[some]], np.minimum(units, control)

    def _too_few(self, unit: str) -> dict[int, str]:
        units, short = self._units, np.empty(self._shape, bool)
        for some in self._batches():
            both, fewest = self._sizes(some)
            short[some] = (both > 0) & (
                fewest < np.where(self._paired, 1, 2)[self._key.group[some]]
            )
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
                + f", and there are too few in {counted(int(count) - 1, 'other block')}"
                * (int(count) > 1)
                + ". Each arm needs one in every pair, or two in every larger block. Leave such "
                "blocks out with --where, for the effect in the rest."
            )
        return found

    def contrasts(self, fit: Fit) -> Contrasts:
        control, owner, y = [self._control], self._key.group, fit.model.y.slot
        centres = np.nan_to_num(fit.spread.means[:, -1])
        weights = self._sums(lambda _: 1.0) if fit.model.spec.weights else self._rows
        means = self._sums(lambda b: b.values[y] - centres[owner[b.group // self._shape[1]]])
        np.divide(means, weights, out=means, where=weights > 0)

        def sizes(some: slice) -> Floats:
            return (weights[some] + weights[some, control]) * (self._sizes(some)[0] > 0)

        def shares(some: slice) -> Floats:
            return ratio(sizes(some), whole[owner[some]], 0.0)

        def own(some: slice) -> Floats:
            """Each block's effect, and its control's mean."""
            base = np.broadcast_to(means[some, control], means[some].shape)
            return np.array([means[some] - base, base + centres[owner[some], None]])

        def squared_gaps(some: slice) -> list[Floats]:
            """For pairs: of the blocks' estimates, each times its size (Imai et al. 2009)."""
            at, share = owner[some], shares(some)
            scale = np.where(
                self._mixed[at] & (not fit.model.clusters), 1, share * self._blocks[at]
            )
            gaps = (scale * own(some) - overall[:, at]) * (share > 0)
            return [a * b for a in gaps for b in gaps]

        (whole,) = self._totals(lambda some: [sizes(some)])
        effect, base = overall = self._totals(lambda some: list(shares(some) * own(some)))
        covariance = ratio(self._totals(squared_gaps), self._blocks * (self._blocks - 1))
        if (~self._paired & (self._blocks > 0)).any():
            noise = self._cr2(fit) if fit.model.clusters else self._hc2(y, weights, means, centres)
            treated, others = self._totals(
                lambda some: [shares(some) ** 2 * v for v in (noise[some], noise[some, control])]
            )
            within = np.array([treated + others, -others, -others, others])
            covariance = np.where(self._paired, covariance, within)
        df = np.where(self._paired, self._blocks - 1, self._size - 2 * self._blocks)
        variance = covariance[0] * (covariance[0] > 1e-26 * (effect**2 + base**2))
        found = estimates(effect, variance, df, fit.model.spec.level)
        return Contrasts(found, base, np.moveaxis(covariance, 0, 2).reshape(*base.shape, 2, 2))

    def _sums(self, values: Callable[[Any], Floats | float]) -> Floats:
        """Weighted, over each cell's rows."""
        sums = np.zeros(self._rows.size)
        for block in self._sample.blocks:
            weights = 1.0 if block.weights is None else block.weights
            add_by(sums, block.group, values(block) * weights, len(block.ids))
        return sums.reshape(self._shape)

    def _hc2(self, y: int, weights: Floats | Ints, means: Floats, centres: Floats) -> Floats:
        """Of each cell's mean: Σ (hû)²/(1 − h), where h is a row's share of the cell's weight."""

        def terms(block: Any) -> Floats:
            cell, own = block.group, 1.0 if block.weights is None else block.weights
            total, group = weights.flat[cell], self._key.group[cell // self._shape[1]]
            residuals = block.values[y] - centres[group] - means.flat[cell]
            return ratio(own * residuals**2, total * (total - own), 0.0)

        return self._sums(terms)

    def _cr2(self, fit: Fit) -> Floats:
        """Of each cell's mean, with the cells as the groups of a constant's fit."""
        y, sizes = fit.model.y.slot, self._rows.ravel()

        def rows(block: Block) -> Rows:
            columns = [np.ones(len(block.ids)), block.values[y]]
            return Rows.of(columns, block.group, len(sizes))._replace(weights=block.weights)

        used = np.ones((len(sizes), 2), bool)
        solution = products_of(self._sample.blocks, rows, used, []).solve(used)
        found = fit.errors.of(Equation(rows, None, solution, sizes), fit.model, self._sample)
        variances = found.covariance.middle[:, 0, 0] * solution.bread[:, 0, 0]
        return np.nan_to_num(variances).reshape(self._shape)

    def amended(self, group: int, account: dict[str, Any]) -> dict[str, Any]:
        return account | {
            "se_type": "paired" if self._paired[group].any() else "blocked",
            "notes": account["notes"] + [_MIXED] * bool(self._mixed[group].any()),
        }
