"""Errors whose variance may differ from row to row: HC0 to HC3."""

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats import covariance
from olscli.stats.arrays import Floats
from olscli.stats.rows import mirrored, zero_products

State = tuple[Floats, dict[int, int]]  # the meat, and each group's first row of leverage 1


class Heteroskedastic(Errors, frozen=True):
    """B (Σ û²xx') B. HC1 multiplies it by n/(n − k); HC2 and HC3 divide û² by 1 − h, or twice."""

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        kind, solution, df = self.name, equation.solution, equation.df
        inflated = kind in ("hc2", "hc3")
        if inflated and len(model.absorb) > 1:
            raise UsageError(
                f"{kind.upper()} needs each row's leverage, which is not known with several fixed "
                "effects. Use --robust or --cluster, or enter the smaller effects as C(COL)."
            )

        def add(state: State, block: Block) -> None:
            rows = equation.rows(block)
            hat = equation.leverage(block, rows) if inflated else None
            scores = covariance.scores(rows, solution, kind, hat)
            # f copies each have a score of s/f, and so add ss'/f.
            scores = scores if block.counts is None else scores.scaled(block.counts**-0.5)
            scores.add_products(state[0])
            for row in np.flatnonzero(hat > covariance.FULL_LEVERAGE) if hat is not None else []:
                state[1].setdefault(0 if block.group is None else block.group[row], block.ids[row])

        halves, full = equation.sized(sample.blocks).fold(
            lambda: (zero_products(equation.shape), dict[int, int]()),
            add,
            lambda a, b: (a[0] + b[0], b[1] | a[1]),
        )
        failures = {
            int(
                group
            ): f"{sample.dataset.place(row_id)}: this row has leverage 1, so it alone sets "
            f"a coefficient and {kind.upper()} is undefined. Use --se hc1, or leave the row out."
            for group, row_id in full.items()
            if df[group] > 0
        }
        found = covariance.heteroskedastic(solution, mirrored(halves), kind, equation.n, df)
        return Variance(found, failures=failures)
