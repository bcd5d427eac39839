"""`fit`: coefficients, standard errors and the sums of squares."""

from contextlib import ExitStack
from typing import Annotated, Any, Unpack

from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, Formulas, ModelOptions, specs_of
from olscli.options import Option, Texts, checked, refuse_if, texts
from olscli.results import Results
from olscli.results.fit import Failure, Summary


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    by: By
    standardize: Annotated[bool, Option("Answers", None, "Add each slope per standard deviation.")]
    test: Annotated[Texts, Option("Answers", "TEXT",
        "A Wald test: 'a = b' or 'a = 0, b = 0'. Repeatable.")]
    vcov: Annotated[bool, Option("Answers", None, "Add the coefficients' covariance matrix.")]
    scheduler: Annotated[str, Option("Input", "ADDRESS",
        "Run on the Dask cluster at tcp://HOST:8786.")]
# fmt: on


def fit(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Summary | Any:
    """Estimate a model. With `by` or several `y`, the result is a list of them."""
    o = checked(options, Options)
    specs, source = specs_of(formula, o), data_of(data, o)
    refuse_if(
        specs[1:] and specs[0].formula,
        "fit takes one formula. To set several side by side, use compare.",
    )
    specs = [spec._replace(own_rows=len(specs) > 1) for spec in specs]
    from olscli.estimation.estimate import fit_each
    from olscli.questions.summary import summaries

    results = Results[Summary | Failure]()
    with ExitStack() as stack:
        client = None
        if "scheduler" in o:
            from olscli.sampling.remote import connect

            client = stack.enter_context(connect(o["scheduler"]))
        for found, sample in fit_each(source, specs, "summary", client):
            refuse_if(o.get("standardize") and not found.model.terms, "--standardize needs an --x.")
            more = {}
            if tests := texts(o, "test"):
                from olscli.questions.hypotheses import wald_tests

                more["tests"] = wald_tests(found, tests)
            results += summaries(
                found, sample, more, o.get("standardize", False), o.get("vcov", False)
            )
    return results if specs[1:] or specs[0].by else results[0]
