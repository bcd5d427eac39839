from typing import Annotated

import typer

from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.cli.scripts import FAILED
from olscli.commands import check as api
from olscli.options import Option


@command
def check(
    files: Files,
    formula: Formula,
    options: api.Options,
    writing: OutputOptions,
    strict: Annotated[bool, Option("Output", None, "Exit with status 3 if there is a warning.")],
) -> None:
    """Test the assumptions, and find influential rows.

    \b
      olscli check wages.csv --y wage --x educ
      olscli check prices.csv --y price --x volume --time date --json
    """
    output = output_of(writing, files)
    with progress():
        result = api.check(files, formula, **options)
    output.emit(result)
    if strict and any(finding.verdict == "warning" for finding in result.findings):
        raise typer.Exit(FAILED)
