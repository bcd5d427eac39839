from typing import Annotated

from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import compare as api
from olscli.options import Option, refuse_if


@command
def compare(
    files: Files,
    formula: Formula,
    options: api.Options,
    writing: OutputOptions,
    stars: Annotated[bool, Option("Table", None, "Mark p below 0.1, 0.05 and 0.01.")],
) -> None:
    """Set several models side by side, on their common sample.

    \b
      olscli compare wages.csv -f 'wage ~ educ' -f 'wage ~ educ + exper' --stars
      olscli compare wages.csv --y wage --x educ --forms
    """
    output = output_of(writing, files)
    refuse_if(
        stars and output.format in ("json", "csv"),
        f"--stars is for tables; {output.format} has each p.",
    )
    with progress():
        result = api.compare(files, formula, **options)
    output.emit(result, stars=stars)
