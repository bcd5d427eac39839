"""`explain`: what the numbers mean, and how they were worked out."""

from typing import Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, spec_of
from olscli.options import checked
from olscli.results.explain import Explanation


class Options(ModelOptions, InputOptions, total=False):
    pass


@one_blas_thread
def explain(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Explanation:
    """Say what the numbers mean, and show the work."""
    o = checked(options, Options)
    spec, source = spec_of(formula, o), data_of(data, o)
    from olscli.estimation.estimate import fit_one
    from olscli.questions.explain import explain

    return explain(*fit_one(source, spec._replace(variables=True)))
