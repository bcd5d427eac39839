import sys
from contextlib import nullcontext
from typing import Annotated

from olscli.cli import destination
from olscli.cli.messages import report
from olscli.cli.options import Files, Formula, command
from olscli.cli.output import TEXT_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import predict as api
from olscli.options import Option, refuse_if
from olscli.results.predict import Predictions


@command
def predict(
    files: Files,
    formula: Formula,
    options: api.Options,
    writing: OutputOptions,
    new: Annotated[
        list[str], Option("Prediction", "FILE", "Predict for the rows of another file.")
    ],
) -> None:
    """Predict y at chosen values, or add fitted values to every row.

    \b
      olscli predict wages.csv --y wage --x educ --log-y --at educ=16
      olscli predict wages.csv --y wage --x educ -o fitted.parquet
      olscli predict wages.csv --y wage --x educ --new others.csv --intervals
    """
    refuse_if(new[1:], "--new can be given only once. For several files, give a folder or a glob.")
    formats = TEXT_FORMATS if "at" in options else ("csv", "parquet", "json")
    output = output_of(writing, [*files, *new], formats)
    with progress():
        writer = api.predictions(files, formula, new or None, options)
    if isinstance(writer, Predictions):
        return output.emit(writer)
    on_screen = not output.path and sys.stdout.isatty()
    with nullcontext() if on_screen else progress(), destination.writing(output.path) as stream:
        writer.write(output.format, stream)
    return report(writer.notes)
