"""Errors that may be correlated over time."""

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.covariances.base import Errors, Variance
from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.estimation.time_order import in_time_order
from olscli.phrases import counted
from olscli.reading.names import folded
from olscli.sampling.sample import Sample
from olscli.spec import Spec
from olscli.stats import covariance
from olscli.stats.serial import bartlett_meat


class NeweyWest(Errors, frozen=True):
    """B (Σ (1 − |l|/(L + 1)) Γ(l)) B × n/(n − k), where Γ(l) = Σ s(t) s(t − l)'."""

    options = frozenset({"lags", "time"})

    def check(self, spec: Spec) -> None:
        if spec.unit and folded(spec.unit) not in map(folded, spec.by):
            raise UsageError(
                f"Newey-West errors are for one series. For a panel, use --cluster {spec.unit}, or "
                "--se dk (Driscoll-Kraay) if shocks are shared across units."
            )

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        n, given = equation.n, model.spec.lags
        lags = (
            np.floor(4 * (n / 100) ** (2 / 9) + 1e-12).astype(int)
            if given is None
            else np.full(len(n), given)
        )
        fitted = lags < n
        blocks, failures = in_time_order(model, sample)
        for group in np.flatnonzero(~fitted).tolist():
            failures[group] = (
                f"{counted(n[group], 'row')} cannot support {counted(lags[group], 'lag')}."
            )
        if not fitted.all():
            blocks = blocks.flat_map(lambda block: block.kept(fitted[block.group]))
        scores = equation.sized(blocks).map(
            lambda block: covariance.scores(equation.rows(block), equation.solution)
        )
        meat = bartlett_meat(scores, equation.shape, lags * fitted)
        meat = covariance.whitened(equation.solution, meat)
        found = covariance.heteroskedastic(equation.solution, meat, "hc1", n, equation.df)
        return Variance(found, lags, failures=failures)
