"""The result of `compare`."""

from olscli.results import Record, Result
from olscli.results.fit import Summary


class Form(Record, frozen=True):
    form: str
    r_squared_y: float
    rmse_y: float


class Comparison(Result, frozen=True, kw_only=True):
    layout = "compare"

    models: list[Summary]
    forms: list[Form] | None = None
