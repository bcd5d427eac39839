"""`predict`: y at chosen values, or for every row."""

from io import BytesIO
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, spec_of
from olscli.options import Option, Texts, checked, refuse_if, texts
from olscli.results.predict import Predictions

if TYPE_CHECKING:
    from olscli.questions.predict_rows import RowWriter


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    at: Annotated[Texts, Option("Prediction", "COL=VALUE,...",
        "Predict at these values. Repeatable.")]
    intervals: Annotated[bool, Option("Prediction", None,
        "Add confidence and prediction intervals to rows.")]
    skip_unseen: Annotated[bool, Option("Prediction", None,
        "Leave new rows with an unseen category empty.")]
# fmt: on


@one_blas_thread
def predict(
    data: Source, formula: Formulas = None, new: Source = None, **options: Unpack[Options]
) -> Predictions | Any:
    """Predict `at` chosen values; or give the data's or `new` rows, as a polars frame."""
    found = predictions(data, formula, new, options)
    if isinstance(found, Predictions):
        return found
    import polars as pl

    found.write("parquet", buffer := BytesIO())
    return pl.read_parquet(buffer.getvalue())


def predictions(
    data: Source, formula: Formulas, new: Source, options: Options
) -> "Predictions | RowWriter":
    """For rows, a writer, so that they need not fit in memory."""
    o = checked(options, Options)
    spec, source, points = spec_of(formula, o), data_of(data, o), texts(o, "at")
    other = None if new is None else data_of(new, o)
    refuse_if(points and other, "Predict either --at chosen values or for a --new file, not both.")
    refuse_if(o.get("skip_unseen") and not other, "--skip-unseen is for --new.")
    piped = [any(isinstance(p, str) and p == "-" for p in d.paths) for d in (source, other) if d]
    refuse_if(sum(piped) > 1, "Only one of the data and --new can be standard input.")
    from olscli.estimation.estimate import fit_one

    found, sample = fit_one(source, spec, "rows" if points or other else "input")
    if points:
        from olscli.questions.predict_at import predict_at

        return predict_at(found, sample, points)
    from olscli.questions.predict_rows import RowWriter

    return RowWriter(found, sample, other, o.get("intervals", False), o.get("skip_unseen", False))
