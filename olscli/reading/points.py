"""Values typed on the command line, as a batch that goes the same way as a file's rows."""

import polars as pl

from olscli.errors import DataError, UsageError
from olscli.phrases import quoted
from olscli.reading.reader import Batch
from olscli.reading.table import Column
from olscli.reading.values.cells import Converter
from olscli.reading.values.kinds import Field
from olscli.reading.values.missing import Missing
from olscli.spec import Reading


def typed_batch(
    points: list[dict[str, str]], fields: list[Field], date_format: str | None
) -> Batch:
    reading = Reading(decimal=".", default_na=False, date_format=date_format)
    converter, columns = Converter(reading, Missing(reading), None), []
    raw = {field.name: pl.Series([point[field.name] for point in points]) for field in fields}
    for field in fields:
        try:
            values = converter.convert(field, Column(field.name, raw[field.name], lambda _: "--at"))
        except DataError:
            raise UsageError(f"--at: {quoted(field.name)} needs a {field.kind}.") from None
        columns.append(values.alias(field.id))
    converter.confirm()
    return Batch(pl.DataFrame(columns), raw, range(len(points)), [])
