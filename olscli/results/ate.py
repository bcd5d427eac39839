"""The result of `ate`."""

from olscli.results import Estimate, Record, Side
from olscli.results.fit import Account


class Percent(Record, frozen=True):
    """An effect as a percentage of the control's mean."""

    estimate: float
    ci_low: float
    ci_high: float
    of: float  # that mean, adjusted as the effect is; of a logged y, the geometric mean


class Arm(Record, frozen=True):
    treated: Side
    ate: Estimate
    percent: Percent | None = None
    permutation_p: float | None = None
    permutations: int | None = None
    permutations_exact: bool | None = None
    balance: dict[str, dict[str, float]] | None = None


class Treatment(Account, frozen=True, kw_only=True):
    """The first arm's results stand at the top level as well."""

    layout = "ate"

    treatment: str
    blocks: dict[str, int] | None = None
    control: Side
    treated: Side
    ate: Estimate
    percent: Percent | None = None
    permutation_p: float | None = None
    permutations: int | None = None
    permutations_exact: bool | None = None
    balance: dict[str, dict[str, float]] | None = None
    arms: list[Arm]
    seed: int | None = None
