from typing import Annotated

from olscli.cli import options as o
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    refuse_if,
    seed_of,
    spec_of,
)
from olscli.render.ate import ate_document, ate_groups_document, ate_records
from olscli.spec import Experiment


@o.grouped
def ate(
    files: o.Files = None,
    *,
    treatment: Annotated[
        str, o.option("Experiment", "--treatment", "COL", "The column that holds each row's arm.")
    ],
    control: Annotated[
        str | None,
        o.option("Experiment", "--control", "LABEL", "The control arm, if it is not obvious."),
    ] = None,
    permutations: Annotated[
        int | None,
        o.option(
            "Experiment", "--permutations", "N", "Add a randomization p-value.", min=1, max=10**8
        ),
    ] = None,
    seed: o.Seed = None,
    model: o.ModelOptions,
    by: o.By = None,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Estimate the average effect of a treatment.

    \b
      olscli ate trial.csv --y earnings --treatment trained
      olscli ate trial.csv --y earnings --treatment arm --control none --x age
      olscli ate trial.csv --y earnings --treatment trained --permutations 9999

    Standard errors are Neyman's (HC2) unless you choose others.
    --x adds covariates that were measured before treatment.
    """
    if not (model.se or model.robust or model.cluster):
        model = model._replace(se="hc2")
    refuse_if(model.model, "The treatment sets ate's model. Leave out --model.")
    refuse_if(model.formula, "ate builds its own formula. Give --y, and --x for each covariate.")
    refuse_if(model.absorb, "ate cannot absorb effects. Enter blocks as a covariate: --x 'C(COL)'.")
    refuse_if(seed is not None and not permutations, "--seed is for --permutations.")
    refuse_if(
        permutations and len(model.cluster or []) > 1, "--permutations takes at most one --cluster."
    )
    spec, data = spec_of(model, by), data_of(files, reading)
    output = output_of(writing, data.paths)
    with progress():
        from olscli.questions import ate as analysis

        results = analysis.ate(
            data, spec, Experiment(treatment, control, permutations, seed_of(seed))
        )
    output.emit_groups(results, ate_document, ate_groups_document, ate_records)
