from olscli.cli.options import Files, Formula, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import margins as api


@command
def margins(files: Files, formula: Formula, options: api.Options, writing: OutputOptions) -> None:
    """Average each column's effect through its powers, logs and interactions.

    \b
      olscli margins wages.csv 'log(wage) ~ educ*female + exper + exper^2'
      olscli margins wages.csv 'wage ~ educ*female' --term educ --at female=1
    """
    output = output_of(writing, files)
    with progress():
        result = api.margins(files, formula, **options)
    output.emit(result)
