from olscli.cli import destination
from olscli.cli.messages import report
from olscli.cli.options import Files, Formula, command
from olscli.cli.output import FIGURE_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import plot as api
from olscli.options import refuse_if
from olscli.render import figures


@command
def plot(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Draw the fit in the terminal, or as a PNG, SVG or PDF figure.

    \b
      olscli plot wages.csv --y wage --x educ --log-y
      olscli plot wages.csv --y wage --x educ --kind residuals
      olscli plot wages.csv --y wage --x educ --x exper -o fit.png
    """
    output = output_of(writing, files, ("table", "json", "csv", *FIGURE_FORMATS))
    refuse_if("digits" in writing, "--digits is for tables, and a plot has none.")
    if output.format in FIGURE_FORMATS:
        figures.require()
    with progress():
        result = api.plot(files, formula, **options)
    if output.format not in FIGURE_FORMATS:
        return output.emit(result)
    with destination.writing(output.path) as stream:
        figures.write_plot(result, stream, output.format)
    return report(result.notes)
