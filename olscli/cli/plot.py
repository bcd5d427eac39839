from olscli.cli.options import Files, Formula, command
from olscli.cli.output import FIGURE_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import plot as api
from olscli.options import refuse_if

_FORMATS = ("table", *FIGURE_FORMATS, "html", "docx", "markdown", "json", "csv", "tsv")


@command
def plot(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Draw the fit in the terminal, or as a PNG, SVG or PDF figure.

    \b
      olscli plot wages.csv --y wage --x educ --log-y
      olscli plot wages.csv --y wage --x educ --kind residuals
      olscli plot wages.csv 'log(wage) ~ female * (exper + exper^2)' -o fit.png
      olscli plot wages.csv 'wage ~ educ + female' --kind coefficients --by region
    """
    refuse_if("digits" in writing, "--digits is for tables, and a plot has none.")
    output = output_of(writing, files, _FORMATS)
    with progress():
        result = api.plot(files, formula, **options)
    output.emit(result)
