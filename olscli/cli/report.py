import sys

from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import report as api
from olscli.options import refuse_if

_FORMATS = ("html", "docx", "markdown", "latex", "table", "json")


@command
def report(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Write one page with the table, its meaning, the checks and the pictures.

    \b
      olscli report wages.csv --y wage --x educ -o report.html
      olscli report wages.csv 'wage ~ educ + exper' --title 'Set 3' -o set3.docx

    The page is HTML, with no scripts and nothing to fetch. It can also be Word, Markdown, LaTeX,
    plain text or JSON.
    """
    refuse_if(
        not writing.keys() & {"output", "format", "json", "get"} and sys.stdout.isatty(),
        "Name the page to write: -o report.html. To read it here, add --format table.",
    )
    output = output_of(writing, files, ("table",) * ("get" in writing) + _FORMATS)
    with progress():
        result = api.report(files, formula, **options)
    output.emit(result)
