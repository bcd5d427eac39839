"""`describe`: the columns, and how the file was read."""

from typing import Annotated, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.options import Option, Texts, checked, texts
from olscli.results.describe import Description


# fmt: off
class Options(InputOptions, total=False):
    column: Annotated[Texts, Option("Rows and columns", "COL",
        "Only this column, with its quartiles and correlations. Repeatable.")]
    where: Annotated[Texts, Option("Rows and columns", "CONDITION",
        """Only these rows: 'year >= 1990 and region != "west"'.""")]
# fmt: on


@one_blas_thread
def describe(data: Source, **options: Unpack[Options]) -> Description:
    """Summarise the columns, and say how the file was read."""
    given = checked(options, Options)
    source = data_of(data, given)
    from olscli.questions.describe import describe

    return describe(source, texts(given, "column"), texts(given, "where"))
