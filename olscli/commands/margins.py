"""`margins`: average marginal effects."""

from typing import Annotated, Any, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, Formulas, ModelOptions, spec_of
from olscli.options import Option, Texts, checked, texts
from olscli.results import Results
from olscli.results.margins import Margins


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    term: Annotated[Texts, Option("Margins", "COL", "Only this column's effect. Repeatable.")]
    at: Annotated[Texts, Option("Margins", "COL=VALUE,...",
        "Set these columns, and average over the others. Repeatable.")]
    by: By
# fmt: on


@one_blas_thread
def margins(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Margins | Any:
    """Each column's average effect, through all its terms. With `by`, a list of results."""
    o = checked(options, Options)
    spec, source = spec_of(formula, o), data_of(data, o)
    from olscli.estimation.estimate import fit_one
    from olscli.questions import margins as question

    fit, sample = fit_one(source, spec._replace(variables=True))
    results = Results(question.margins(fit, sample, texts(o, "term"), texts(o, "at")))
    return results if spec.by else results[0]
