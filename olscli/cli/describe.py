from olscli.cli.options import Files, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import describe as api


@command
def describe(files: Files, options: api.Options, writing: OutputOptions) -> None:
    """Summarise the columns, and say how the file was read.

    \b
      olscli describe wages.csv
      olscli describe wages.csv --column wage,educ --where 'female == 1'
      olscli describe export.csv --sep ';' --decimal , --json
    """
    output = output_of(writing, files)
    with progress():
        result = api.describe(files, **options)
    output.emit(result)
