from typing import Annotated

from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    refuse_if,
    spec_of,
)
from olscli.render.fit import fit_document, fit_records
from olscli.render.groups import groups_document


@o.grouped
def fit(
    files: o.Files = None,
    *,
    model: o.ModelOptions,
    by: o.By = None,
    standardize: Annotated[
        bool, o.option("Model", "--standardize", None, "Add each slope per standard deviation.")
    ] = False,
    test: Annotated[
        o.Texts,
        o.option(
            "Inference", "--test", "TEXT", "A Wald test: 'a = b' or 'a = 0, b = 0'. Repeatable."
        ),
    ] = None,
    vcov: Annotated[
        bool, o.option("Inference", "--vcov", None, "Add the coefficients' covariance matrix.")
    ] = False,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Estimate coefficients, standard errors and R-squared.

    \b
      olscli fit wages.csv --y wage --x educ --log-y
      olscli fit wages.csv -f 'log(wage) ~ educ + region | firm' --cluster firm
      olscli fit wages.csv --y wage --x educ --by region --robust
      cat wages.csv | olscli fit --y wage --x educ --json
    """
    spec, data = spec_of(model, by), data_of(files, reading, distributed=True)
    output = output_of(writing, data.paths)
    refuse_if(
        vcov and output.format != "json" and (by or output.format == "csv"),
        "A covariance matrix has no place in this table. Add --json to --vcov.",
    )
    refuse_if(standardize and not (spec.x or spec.formula), "--standardize needs an --x.")
    with progress():
        from olscli.questions import fit as analysis

        results = analysis.fit(data, spec, standardize, test or (), vcov)
    output.emit_groups(results, fit_document, groups_document, fit_records)
