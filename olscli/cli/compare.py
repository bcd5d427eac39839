from olscli.cli.options import Files, Formula, command
from olscli.cli.output import TableOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import compare as api


@command
def compare(files: Files, formula: Formula, options: api.Options, writing: TableOptions) -> None:
    """Set several models, or saved fits, side by side.

    \b
      olscli compare wages.csv -f 'wage ~ educ' -f 'wage ~ educ + exper' --stars
      olscli compare wages.csv --y wage --x educ --by region
      olscli compare wages.csv --y wage --x educ --forms
      olscli compare m1.json m2.json --keep educ --caption Wages -o table.tex

    Models of one file use their common sample. Save a fit with fit ... -o m1.json.
    """
    output = output_of(writing, files)
    with progress():
        result = api.compare(files, formula, **options)
    output.emit(result)
