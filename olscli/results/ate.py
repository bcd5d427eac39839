"""The result of `ate`."""

from olscli.results import Estimate, Record, Side
from olscli.results.fit import Account


class Arm(Record, frozen=True):
    treated: Side
    ate: Estimate
    permutation_p: float | None = None
    permutations: int | None = None
    permutations_exact: bool | None = None
    balance: dict[str, dict[str, float]] | None = None


class Treatment(Account, frozen=True, kw_only=True):
    """The first arm's results stand at the top level as well."""

    layout = "ate"

    treatment: str
    control: Side
    treated: Side
    ate: Estimate
    permutation_p: float | None = None
    permutations: int | None = None
    permutations_exact: bool | None = None
    balance: dict[str, dict[str, float]] | None = None
    arms: list[Arm]
    seed: int | None = None
