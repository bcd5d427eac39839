from olscli.cli.options import Files, command
from olscli.cli.output import FIGURE_FORMATS, TEXT_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import did as api


@command
def did(files: Files, options: api.Options, writing: OutputOptions) -> None:
    """Estimate a difference-in-differences, and its event study.

    \b
      olscli did panel.csv --y sales --unit shop --time year --cohort opened
      olscli did panel.csv --y sales --unit shop --time year --treatment open --x staff
      olscli did panel.csv --y sales --unit shop --time year --cohort opened -o events.png

    It is Sun and Abraham's estimator, which is safe when units are treated at different times.
    Errors are clustered by unit unless you choose others. --x adds controls.
    """
    output = output_of(writing, files, (*TEXT_FORMATS, *FIGURE_FORMATS))
    with progress():
        result = api.did(files, **options)
    output.emit(result)
