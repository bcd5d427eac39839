from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
)
from olscli.render.describe import describe_document, describe_records


@o.grouped
def describe(files: o.Files = None, *, reading: o.InputOptions, writing: o.OutputOptions) -> None:
    """List the columns, and say how the file was read.

    \b
      olscli describe wages.csv
      olscli describe export.csv --sep ';' --decimal , --json
    """
    data = data_of(files, reading)
    output = output_of(writing, data.paths)
    with progress():
        from olscli.questions import describe as analysis

        result = analysis.describe(data)
    output.emit(result, result["notes"], describe_document, describe_records)
