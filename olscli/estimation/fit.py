"""A fitted model, for every --by group at once."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.design import Design
from olscli.estimation.effects import Spread
from olscli.estimation.equation import Equation, Products
from olscli.estimation.model import Model, Term
from olscli.stats import inference
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.covariance import Covariance
from olscli.stats.inference import Decomposition, Estimates
from olscli.stats.solve import Solution

if TYPE_CHECKING:
    from olscli.stats.exclusion import Exclusion
    from olscli.stats.two_stage import ReducedForm


class Counts(NamedTuple):
    n: Ints
    log_weights: Floats
    levels: dict[int, Floats]  # for each category, by key: rows in (group, level)


class Stages(NamedTuple):
    """What a fit with instruments has besides."""

    ols: "Fit"  # the same terms, on the same rows
    reduced: "ReducedForm"
    first: list["Exclusion"]  # of the instruments, for each of `reduced.endogenous`
    conditional_f: Floats  # (groups, those columns): F, given the other endogenous columns


class Fit(NamedTuple):
    """It holds no rows: a question that needs them takes the `Sample` too.

    Every array has a leading axis of groups, of length 1 without --by.
    """

    design: Design
    products: Products
    equation: Equation
    errors: Errors
    variance: Variance
    sums: Decomposition  # within the effects, if there are any
    used: Mask  # the regressors in each group's own model, and y
    counts: Counts
    references: dict[int, Ints]  # for each category, by key: each group's reference level
    contrasted: dict[Term, set[int]]  # the categories that leave that level out of each term
    absorbed: dict[str, Ints]  # levels of each effect
    clusters: dict[str, Ints]
    grouped: bool
    failures: Mapping[int, str]  # the groups that have no fit, and why
    stages: Stages | None = None

    @property
    def model(self) -> Model:
        return self.design.model

    @property
    def solution(self) -> Solution:
        return self.equation.solution

    @property
    def covariance(self) -> Covariance:
        return self.variance.covariance

    @property
    def spread(self) -> Spread:
        return self.products.spread

    @property
    def n(self) -> Ints:
        return self.equation.n

    @property
    def df(self) -> Ints:
        return self.equation.df

    @property
    def slopes(self) -> Ints:
        """The coefficients beyond a constant."""
        return self.solution.kept.sum(axis=1) - (self.sums.constant & (not self.absorbed))

    def coefficients(self) -> Estimates:
        """For each column; NaN where it has no coefficient."""
        return inference.coefficients(self.solution, self.covariance, self.model.spec.level)

    def combinations(self, weights: Floats) -> Estimates:
        """Weighted sums of the coefficients, given as (groups, sums, columns)."""
        return inference.combinations(
            self.solution, self.covariance, weights, self.model.spec.level
        )

    def failing(self, *reasons: Mapping[int, str]) -> "Fit":
        """One group's failure leaves the others standing. Without --by it is an error."""
        return self._replace(failures=first_failures(self.grouped, [self.failures, *reasons]))


def first_failures(grouped: bool, reasons: Sequence[Mapping[int, str]]) -> dict[int, str]:
    failures = {group: why for some in reversed(reasons) for group, why in some.items()}
    if failures and not grouped:
        raise DataError(failures[0])
    return failures


def where(groups: Mask, reason: str) -> dict[int, str]:
    """One reason for the failure of some groups."""
    return dict.fromkeys(np.flatnonzero(groups).tolist(), reason)
