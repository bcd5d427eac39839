"""Errors whose variance may differ from row to row: HC0 to HC3."""

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.equation import Equation
from olscli.estimation.meat import Factor, row_meat
from olscli.estimation.model import Model
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats import covariance
from olscli.stats.arrays import Floats
from olscli.stats.rows import Rows
from olscli.stats.stream import Stream


class Heteroskedastic(Errors, frozen=True):
    """B (Σ û²xx') B. HC1 multiplies it by n/(n − k); HC2 and HC3 divide û² by 1 − h, or twice."""

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        kind, df = self.name, equation.df
        power = {"hc2": 0.5, "hc3": 1.0}.get(kind)
        if power and equation.effects and not equation.effects.has_leverage:
            raise UsageError(
                f"{kind.upper()} needs each row's leverage, which is not known with several fixed "
                "effects. Use --robust or --cluster, or enter the smaller effects as C(COL)."
            )
        leverage = equation.sparse_leverage() if power else None

        def factor(block: Block, rows: Rows) -> Floats:
            # f copies each have a score of s/f, and so add ss'/f.
            found = np.ones(1) if block.counts is None else block.counts**-0.5
            if leverage and power:
                hat = leverage(block, rows)
                found = found / np.where(hat > covariance.FULL_LEVERAGE, np.nan, 1 - hat) ** power
            return found

        meat, failures = row_meat(equation, sample.blocks, factor), {}
        if (np.isnan(meat).any(axis=(1, 2)) & (df > 0)).any():
            failures = {
                group: f"{sample.dataset.place(row)}: this row has leverage 1, so it alone sets a "
                f"coefficient and {kind.upper()} is undefined. Use --se hc1, or leave the row out."
                for group, row in _first_undefined(equation, sample.blocks, factor).items()
                if df[group] > 0
            }
        found = covariance.heteroskedastic(equation.solution, meat, kind, equation.n, df)
        return Variance(found, failures=failures)


def _first_undefined(equation: Equation, blocks: Stream[Block], factor: Factor) -> dict[int, int]:
    """Each group's first row whose factor is NaN."""

    def add(found: dict[int, int], block: Block) -> None:
        for row in np.flatnonzero(np.isnan(factor(block, equation.sparse_rows(block)))):
            found.setdefault(0 if block.group is None else int(block.group[row]), block.ids[row])

    return equation.sized(blocks, sparse=True).fold(dict[int, int], add, lambda a, b: b | a)
