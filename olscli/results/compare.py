"""The result of `compare`."""

from olscli.results import Record, Result
from olscli.results.fit import Failure, Summary


class Form(Record, frozen=True):
    form: str
    r_squared_y: float
    rmse_y: float


class Comparison(Result, frozen=True, kw_only=True):
    layout = "compare"

    models: list[Summary | Failure]
    forms: list[Form | None] | None = None  # one for each model
