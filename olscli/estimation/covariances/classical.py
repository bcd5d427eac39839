"""Errors of one variance."""

from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.sampling.sample import Sample
from olscli.stats import covariance


class Classical(Errors, frozen=True):
    """σ²(X'X)⁻¹, with σ² = SSR/(n − k)."""

    needs_rows = False

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        return Variance(covariance.classical(equation.solution, equation.df))
