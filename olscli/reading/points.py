"""Values typed on the command line, as a batch that goes the same way as a file's rows."""

import polars as pl

from olscli.errors import DataError, UsageError
from olscli.phrases import quoted
from olscli.reading.reader import Batch
from olscli.reading.table import Column
from olscli.reading.values.cells import Choice, Conventions, Converter
from olscli.reading.values.clues import Topic
from olscli.reading.values.kinds import Field
from olscli.reading.values.missing import Missing
from olscli.spec import Reading


def typed_batch(
    points: list[dict[str, str]], fields: list[Field], date_format: str | None
) -> Batch:
    missing, ids = Missing(Reading(default_na=False)), range(len(points))
    raw = {field.name: pl.Series([point[field.name] for point in points]) for field in fields}
    guess = Choice("month", settled=False)
    converter = Converter(
        Conventions(0, ".", lambda: Choice("."), lambda _: guess, date_format, missing)
    )
    columns = []
    for field in fields:
        values = converter.convert(field, Column(field.name, raw[field.name], ids))
        if converter.clues.about(Topic.MISFIT):
            raise UsageError(f"--at: {quoted(field.name)} needs a {field.kind}.")
        columns.append(values.alias(field.id))
    for _, message in converter.clues.objections(lambda _: "--at"):
        raise DataError(message)
    return Batch(pl.DataFrame(columns), raw, ids, [])
