"""`fit`: coefficients, standard errors and the sums of squares."""

from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.bootstrap import BootstrapOptions, draws_of
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, Formulas, ModelOptions, specs_of
from olscli.options import Option, Texts, checked, refuse_if, texts
from olscli.results import Results
from olscli.results.fit import Summary

if TYPE_CHECKING:
    from olscli.estimation.fit import Fit


# fmt: off
class Options(ModelOptions, BootstrapOptions, InputOptions, total=False):
    by: By
    test: Annotated[Texts, Option("Answers", "TEXT",
        "A test: 'a = b', 'a = 0, b = 0', or one-sided, 'a > 0.5'. Repeatable.")]
    estimate: Annotated[Texts, Option("Answers", "TEXT",
        "An expression of coefficients, with its error: 'a + a:b'. Repeatable.")]
    standardize: Annotated[bool, Option("Answers", None, "Add each slope per standard deviation.")]
    vcov: Annotated[bool, Option("Answers", None, "Add the coefficients' covariance matrix.")]
    scheduler: Annotated[str, Option("Output", "ADDRESS",
        "Run on the Dask cluster at tcp://HOST:8786.")]
# fmt: on


@one_blas_thread
def fit(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Summary | Any:
    """Estimate a model. With `by` or several `y`, the result is a list of them."""
    o = checked(options, Options)
    specs, source = specs_of(formula, o), data_of(data, o)
    refuse_if(
        specs[1:] and specs[0].formula,
        "fit takes one formula. To set several side by side, use compare.",
    )
    specs = [spec._replace(own_rows=len(specs) > 1) for spec in specs]
    draws, standardize = draws_of(o, specs[0]), o.get("standardize", False)
    from olscli.estimation.estimate import fit_each
    from olscli.questions.summary import summaries

    with _cluster(o.get("scheduler")) as client:
        outcomes = []
        for found, sample in fit_each(source, specs, "summary", client):
            refuse_if(standardize and not found.model.terms, "--standardize needs an --x.")
            more = _answers(found, o)
            outcomes.append(
                summaries(found, sample, more, standardize, o.get("vcov", False), draws)
            )
    if len(outcomes) > 1:
        return Results(chain.from_iterable(outcomes))
    (groups,) = outcomes
    return groups if specs[0].by else groups[0]


def _cluster(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    from olscli.sampling.remote import connect

    return connect(scheduler)


def _answers(found: "Fit", o: Options) -> dict[str, Any]:
    """The fields that --test and --estimate add, each with a value for every group."""
    more: dict[str, Any] = {}
    if "test" in o:
        from olscli.questions.hypotheses import wald_tests

        more["tests"] = wald_tests(found, texts(o, "test"))
    if "estimate" in o:
        from olscli.questions.expressions import derived_estimates, undefined

        more["estimates"] = derived_estimates(found, texts(o, "estimate"))
        more["notes"] = list(map(undefined, more["estimates"]))
    return more
