from olscli.cli.options import Files, command
from olscli.cli.output import OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import ate as api


@command
def ate(files: Files, options: api.Options, writing: OutputOptions) -> None:
    """Estimate the average effect of a treatment.

    \b
      olscli ate trial.csv --y earnings --treatment trained
      olscli ate trial.csv --y earnings --treatment arm --control none --x age
      olscli ate trial.csv --y earnings --treatment trained --permutations 9999
      olscli ate trial.csv --y passed --treatment arm --blocks site

    Standard errors are Neyman's (HC2), or CR2 with --cluster, unless you
    choose others. --x adds covariates that were measured before treatment.
    """
    output = output_of(writing, files)
    with progress():
        result = api.ate(files, **options)
    output.emit(result)
