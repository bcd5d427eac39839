from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import explain as api


@command
def explain(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Say what the numbers mean, and show the work.

    \b
      olscli explain wages.csv --y wage --x educ --log-y
      olscli explain wages.csv -f 'log(wage) ~ female + exper + exper^2'
    """
    output = output_of(writing, files)
    with progress():
        result = api.explain(files, formula, **options)
    output.emit(result)
