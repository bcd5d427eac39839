"""The result of `predict`."""

from olscli.results import Record, Result


class Prediction(Record, frozen=True):
    at: dict[str, object]
    prediction: float
    ci_low: float
    ci_high: float
    pi_low: float
    pi_high: float
    median: float | None = None


class Predictions(Result, frozen=True, kw_only=True):
    layout = "predict"

    y: str
    level: float
    predictions: list[Prediction]
    smearing: float | None = None
