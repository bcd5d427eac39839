"""`plot`: the points and the lines of a picture."""

from typing import Annotated, Any, Literal, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, Formulas, ModelOptions, specs_of
from olscli.options import Option, Texts, checked, refuse_if, texts
from olscli.results import Results
from olscli.results.plot import Plot

_SYNONYMS = {"coef": "coefficients", "coefs": "coefficients", "binscatter": "means"}


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    kind: Annotated[Literal["scatter", "curve", "means", "coefficients", "residuals", "qq"],
        Option("Plot", "KIND", "scatter (the default), curve (always over x's own values), means "
        "(binned E(y|x)), coefficients, residuals or qq.", synonyms=_SYNONYMS)]
    term: Annotated[Texts, Option("Plot", "TERM",
        "What to draw against; the first unless given. Repeatable for coefficients.")]
    bins: Annotated[int, Option("Plot", "N",
        "Bins for --kind means; 20 unless given.", low=2, high=1000)]
    title: Annotated[str, Option("Plot", "TEXT", "The picture's title.")]
    by: By
# fmt: on


@one_blas_thread
def plot(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Plot | Any:
    """Draw the fit, or its coefficients. With `by`, a fit is a list of plots."""
    o = checked(options, Options)
    specs, source, kind = specs_of(formula, o), data_of(data, o), o.get("kind", "scatter")
    terms, of_residuals = texts(o, "term"), kind in ("residuals", "qq")
    refuse_if("bins" in o and kind != "means", "--bins is for --kind means.")
    refuse_if(terms and of_residuals, f"--kind {kind} is of the whole model. Leave out --term.")
    refuse_if(
        (specs[1:] or terms[1:]) and kind != "coefficients",
        "This draws one model and one --term. For several, add --kind coefficients.",
    )
    from olscli.estimation.estimate import fit_each, fit_one

    if kind == "coefficients":
        from olscli.questions.coefficients import coefficient_plot

        # As in `fit`, each --y has its own rows; as in `compare`, formulas share theirs.
        specs = [spec._replace(own_rows=len(texts(o, "y")) > 1) for spec in specs]
        return coefficient_plot(fit_each(source, specs, "summary"), terms, o.get("title"))
    from olscli.questions.plot import plots

    fit, sample = fit_one(source, specs[0]._replace(variables=not of_residuals))
    found = plots(fit, sample, kind, next(iter(terms), None), o.get("bins"), o.get("title"))
    return Results(found) if specs[0].by else found[0]
