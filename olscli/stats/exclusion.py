"""The test that a regression's last regressors can be left out."""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.covariance import Covariance, wald
from olscli.stats.distributions import f_tail
from olscli.stats.solve import Solution


class Exclusion(NamedTuple):
    """In the whitened basis their coordinates are what they add to the regressors before them."""

    estimate: Floats  # (groups, the columns that any group tests)
    middle: Floats
    unrepaired: Floats  # `middle`, unless two-way clustering needed repair
    floor: Floats | None
    correction: Floats | float  # for a small sample, which both include
    df: Ints
    df_residual: Ints

    @staticmethod
    def of(solution: Solution, covariance: Covariance, columns: Mask, known: Mask) -> "Exclusion":
        """`known` is the groups whose covariance can be used."""
        at = np.flatnonzero(columns.any(axis=0))
        tested = columns[:, at]
        pairs = tested[:, :, None] & tested[:, None, :] & known[:, None, None]
        middle, unrepaired = (
            np.nan_to_num(whole[:, at[:, None], at]) * pairs
            for whole in (covariance.middle, covariance.before_repair)
        )
        return Exclusion(
            solution.projection[:, at] * tested,
            middle,
            unrepaired,
            covariance.floor,
            covariance.correction,
            tested.sum(axis=1),
            covariance.df,
        )

    @property
    def explained(self) -> Floats:
        """The sum of squares that they add."""
        return np.square(self.estimate).sum(axis=1)

    @property
    def regular(self) -> Mask:
        """Whether their covariance is positive definite without repair."""
        return ~np.isnan(self._replace(middle=self.unrepaired).f())

    def f(self) -> Floats:
        """NaN where their covariance is singular."""
        if not self.df.any():
            return np.full(len(self.df), np.nan)
        return wald(self.estimate, self.middle, self.df, self.floor)

    def p(self) -> Floats:
        return f_tail(self.f(), self.df, self.df_residual)
