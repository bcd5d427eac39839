from typing import Annotated

from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    spec_of,
)
from olscli.render.check import check_document, check_records


@o.grouped
def check(
    files: o.Files = None,
    *,
    model: o.ModelOptions,
    top: Annotated[
        int, o.option("Output", "--top", "N", "Influential rows to list.", min=1, max=1000)
    ] = 3,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Test the assumptions, and find influential rows.

    \b
      olscli check wages.csv --y wage --x educ
      olscli check prices.csv --y price --x volume --time date --json
    """
    spec, data = spec_of(model, ordered=True), data_of(files, reading)
    output = output_of(writing, data.paths)
    with progress():
        from olscli.questions import check as analysis

        result = analysis.check(data, spec, top)
    output.emit(result, result["notes"], check_document, check_records)
