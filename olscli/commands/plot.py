"""`plot`: the points and the line of a picture."""

from typing import Annotated, Literal, Unpack

from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, spec_of
from olscli.options import Option, checked, refuse_if
from olscli.results.plot import Plot


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    kind: Annotated[Literal["scatter", "means", "residuals", "qq"], Option("Plot", "KIND",
        "scatter (the default), means (binned E(y|x)), residuals or qq.")]
    term: Annotated[str, Option("Plot", "TERM", "The term to draw; the first unless given.")]
    bins: Annotated[int, Option("Plot", "N",
        "Bins for --kind means; 20 unless given.", low=2, high=1000)]
# fmt: on


def plot(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Plot:
    """Draw the fit."""
    o = checked(options, Options)
    spec, source, kind = spec_of(formula, o), data_of(data, o), o.get("kind", "scatter")
    refuse_if("bins" in o and kind != "means", "--bins is for --kind means.")
    refuse_if("term" in o and kind in ("residuals", "qq"), "--term is for --kind scatter or means.")
    from olscli.estimation.estimate import fit_one
    from olscli.questions.plot import plot

    return plot(*fit_one(source, spec), kind, o.get("term"), o.get("bins", 20))
