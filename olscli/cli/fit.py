from olscli.cli.options import Files, Formula, command
from olscli.cli.output import TableOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import fit as api
from olscli.options import refuse_if


@command
def fit(files: Files, formula: Formula, options: api.Options, writing: TableOptions) -> None:
    """Estimate coefficients, standard errors and R-squared.

    \b
      olscli fit wages.csv --y wage --x educ --log-y
      olscli fit wages.csv 'log(wage) ~ educ + region | firm' --cluster firm
      olscli fit wages.csv --y wage --x educ --by region --robust
      olscli fit wages.csv 'wage ~ educ*female' --estimate 'educ + educ:female'
      cat wages.csv | olscli fit --y wage --x educ --get educ
    """
    output = output_of(writing, files)
    refuse_if(
        "vcov" in options
        and output.format != "json"
        and "get" not in writing
        and ("by" in options or output.shape.tidy),
        "A covariance matrix has no place in this table. Add --json to --vcov.",
    )
    with progress():
        result = api.fit(files, formula, **options)
    output.emit(result)
