"""How a fit's wild cluster bootstrap was drawn."""

from olscli.results import Record


class Resampling(Record, frozen=True):
    draws: int
    weights: str  # webb or rademacher
    exact: bool  # whether the draws were all the patterns that there are
