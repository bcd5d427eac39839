from functools import partial
from typing import Annotated

from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    refuse_if,
    specs_of,
)
from olscli.render.compare import compare_document, compare_records


@o.grouped
def compare(
    files: o.Files = None,
    *,
    model: o.ModelOptions,
    forms: Annotated[
        bool,
        o.option("Model", "--forms", None, "Compare the four level and log forms of one model."),
    ] = False,
    stars: Annotated[
        bool, o.option("Output", "--stars", None, "Mark p below 0.1, 0.05 and 0.01.")
    ] = False,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Set several models side by side, on their common sample.

    \b
      olscli compare wages.csv -f 'wage ~ educ' -f 'wage ~ educ + exper' --stars
      olscli compare wages.csv --y wage --x educ --forms
    """
    specs, data = specs_of(model), data_of(files, reading)
    output = output_of(writing, data.paths)
    refuse_if(forms and len(specs) > 1, "--forms takes one model.")
    refuse_if(
        forms and (model.log_y or model.log_x),
        "--forms takes the logs itself. Leave out --log-y and --log-x.",
    )
    refuse_if(forms and not (model.x or model.formula), "--forms needs an --x.")
    refuse_if(
        stars and output.format in ("json", "csv"),
        f"--stars is for tables; {output.format} has each p.",
    )
    with progress():
        from olscli.questions import compare as analysis

        result = analysis.compare(data, specs, forms)
    output.emit(result, result["notes"], partial(compare_document, stars=stars), compare_records)
