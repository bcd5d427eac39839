import sys
from contextlib import nullcontext
from typing import Annotated

from olscli.cli import destination
from olscli.cli import options as o
from olscli.cli.messages import report
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    refuse_if,
    spec_of,
)
from olscli.render.predict import predict_document, predict_records


@o.grouped
def predict(
    files: o.Files = None,
    *,
    at: Annotated[
        o.Texts,
        o.option("Prediction", "--at", "COL=VALUE,...", "Predict at these values. Repeatable."),
    ] = None,
    new: Annotated[
        str | None, o.option("Prediction", "--new", "FILE", "Predict for the rows of another file.")
    ] = None,
    intervals: Annotated[
        bool,
        o.option(
            "Prediction", "--intervals", None, "Add confidence and prediction intervals to rows."
        ),
    ] = False,
    skip_unseen: Annotated[
        bool,
        o.option(
            "Prediction", "--skip-unseen", None, "Leave new rows with an unseen category empty."
        ),
    ] = False,
    model: o.ModelOptions,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Predict y at chosen values, or add fitted values to every row.

    \b
      olscli predict wages.csv --y wage --x educ --log-y --at educ=16
      olscli predict wages.csv --y wage --x educ -o fitted.parquet
      olscli predict wages.csv --y wage --x educ --new others.csv --intervals
    """
    spec, data = spec_of(model), data_of(files, reading)
    refuse_if(at and new, "Predict either --at chosen values or for a --new file, not both.")
    refuse_if(skip_unseen and not new, "--skip-unseen is for --new.")
    refuse_if(
        new == "-" and "-" in data.paths, "Only one of the data and --new can be standard input."
    )
    if at:
        output = output_of(writing, data.paths)
        with progress():
            from olscli.questions.predict_at import predict_at

            result = predict_at(data, spec, at)
        return output.emit(result, result["notes"], predict_document, predict_records)
    output = output_of(writing, [*data.paths, *filter(None, [new])], ("csv", "parquet", "json"))
    with progress():
        from olscli.questions.predict_rows import RowWriter

        writer = RowWriter(data, spec, new, intervals, skip_unseen)
    on_screen = not output.path and sys.stdout.isatty()
    with nullcontext() if on_screen else progress(), destination.writing(output.path) as stream:
        writer.write(output.format, stream)
    return report(writer.notes)
