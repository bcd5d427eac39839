"""`describe`: the columns, and how the file was read."""

from typing import Unpack

from olscli.commands.data import InputOptions, Source, data_of
from olscli.options import checked
from olscli.results.describe import Description


class Options(InputOptions, total=False):
    pass


def describe(data: Source, **options: Unpack[Options]) -> Description:
    """List the columns, and say how the file was read."""
    source = data_of(data, checked(options, Options))
    from olscli.questions.describe import describe

    return describe(source)
