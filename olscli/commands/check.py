"""`check`: tests of the assumptions, and the rows with the most influence."""

from typing import Annotated, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, spec_of
from olscli.options import Option, checked
from olscli.results.check import Checkup


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    top: Annotated[int, Option("Output", "N",
        "Influential rows to list; 3 unless given.", low=1, high=1000)]
# fmt: on


@one_blas_thread
def check(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Checkup:
    """Test the assumptions, and find influential rows."""
    o = checked(options, Options)
    spec, source = spec_of(formula, o)._replace(ordered=True), data_of(data, o)
    from olscli.estimation.estimate import fit_one
    from olscli.questions.check import check

    return check(*fit_one(source, spec), o.get("top", 3))
