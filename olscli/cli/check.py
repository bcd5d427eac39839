from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import check as api


@command
def check(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Test the assumptions, and find influential rows.

    \b
      olscli check wages.csv --y wage --x educ
      olscli check prices.csv --y price --x volume --time date --json
    """
    output = output_of(writing, files)
    with progress():
        result = api.check(files, formula, **options)
    output.emit(result)
