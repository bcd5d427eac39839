"""Predictions at chosen values."""

from typing import Any

from msgspec.structs import asdict

from olscli.phrases import figure, percent
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.numbers import significant
from olscli.results.predict import Predictions

_COLUMNS = {
    "prediction": "Mean",
    "ci_low": "CI low",
    "ci_high": "CI high",
    "median": "Median",
    "pi_low": "PI low",
    "pi_high": "PI high",
}


def predict_document(result: Predictions, digits: int) -> Document:
    found = _fields(result)
    names, keys = list(found[0]["at"]), [key for key in _COLUMNS if key in found[0]]
    rows = [
        [
            *(str(p["at"].get(name, "")) for name in names),
            *(significant(p[key], digits) for key in keys),
        ]
        for p in found
    ]
    level = percent(result.level, 6)
    legend = (
        f"CI: {level} confidence interval for the mean. PI: {level} prediction interval for one "
        "new row."
    )
    if result.smearing is not None:
        legend += (
            f" The mean is the median times Duan's smearing factor, {figure(result.smearing)}."
        )
    return [
        Heading(f"Predicted {result.y}"),
        Table([*names, *(_COLUMNS[key] for key in keys)], rows, labels=len(names)),
        Paragraph(legend, "dim"),
    ]


def predict_records(result: Predictions) -> Records:
    found = _fields(result)
    names, keys = list(found[0]["at"]), [key for key in found[0] if key != "at"]
    return [*names, *keys], [[*map(p["at"].get, names), *map(p.get, keys)] for p in found]


def _fields(result: Predictions) -> list[dict[str, Any]]:
    return [{k: v for k, v in asdict(p).items() if v is not None} for p in result.predictions]
