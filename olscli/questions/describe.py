"""`describe`: the columns, and how the file was read."""

from olscli.reading.dataset import Dataset
from olscli.results import Note
from olscli.results.describe import Description
from olscli.sampling.profile import profile
from olscli.spec import Data


def describe(data: Data) -> Description:
    return Dataset.read(data, [], _description)


def _description(dataset: Dataset) -> Description:
    rows, columns, problems = profile(dataset)
    reader = dataset.first
    read = {
        "files": [source.name for source in dataset.sources],
        "format": reader.table.format,
        "compression": reader.source.compression,
        **reader.table.details(),
        "decimal": reader.converter.decimal.value if reader.converter.decimal.settled else None,
    }
    notes = dataset.notes + [Note(code="unreadable", message=message) for message in problems]
    return Description(rows=rows, read=read, columns=columns, notes=notes)
