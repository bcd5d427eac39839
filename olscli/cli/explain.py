from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    spec_of,
)
from olscli.render.explain import explain_document, explain_records


@o.grouped
def explain(
    files: o.Files = None,
    *,
    model: o.ModelOptions,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Say what the numbers mean, and show the work.

    \b
      olscli explain wages.csv --y wage --x educ --log-y
      olscli explain wages.csv -f 'log(wage) ~ female + exper + exper^2'
    """
    spec, data = spec_of(model), data_of(files, reading)
    output = output_of(writing, data.paths)
    with progress():
        from olscli.questions import explain as analysis

        result = analysis.explain(data, spec)
    output.emit(result, result["notes"], explain_document, explain_records)
