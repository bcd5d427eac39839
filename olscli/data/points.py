"""Values typed on the command line, as a batch that goes the same way as a file's rows."""

import polars as pl

from olscli.data.cells import Column, Converter, Field, Kind, refuse
from olscli.data.reader import Batch
from olscli.errors import UsageError
from olscli.phrases import quoted
from olscli.spec import Reading


def typed_batch(points: list[dict[str, str]], fields: list[Field], reading: Reading) -> Batch:
    converter = Converter(
        Reading(decimal=".", default_na=False, date_format=reading.date_format), None
    )
    raw, columns = {}, []
    for field in fields:
        raw[field.name] = cells = pl.Series([point[field.name] for point in points])

        def complain(name: str, message: str, kind: Kind = field.kind) -> None:
            raise UsageError(f"--at: {quoted(name)} needs a {kind}.")

        converter.complain = complain
        columns.append(
            converter.convert(field, Column(field.name, cells, lambda _: "--at")).alias(field.id)
        )
    converter.complain = refuse
    converter.confirm()
    return Batch(pl.DataFrame(columns), raw, range(len(points)), [])
