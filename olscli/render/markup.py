"""Records as CSV."""

from olscli.render.document import Records
from olscli.render.exporters import delimited


def as_csv(records: Records) -> str:
    return delimited.export(records, ",")
