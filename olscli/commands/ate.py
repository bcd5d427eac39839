"""`ate`: the average effect of a treatment."""

from typing import Annotated, Any, Unpack

from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, ModelOptions, Seed, seed_of, spec_of
from olscli.options import Option, checked, refuse_if
from olscli.results.ate import Treatment
from olscli.spec import Experiment


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    treatment: Annotated[str, Option("Experiment", "COL", "The column that holds each row's arm.")]
    control: Annotated[str, Option("Experiment", "LABEL", "The control arm, if it is not obvious.")]
    permutations: Annotated[int, Option("Experiment", "N",
        "Add a randomization p-value.", low=1, high=10**8)]
    seed: Seed
    by: By
# fmt: on


def ate(data: Source, **options: Unpack[Options]) -> Treatment | Any:
    """Estimate the average effect of a treatment. With `by`, the result is a list."""
    o = checked(options, Options)
    refuse_if(not ("y" in o and "treatment" in o), "ate needs --y and --treatment.")
    refuse_if("model" in o, "The treatment sets ate's model. Leave out --model.")
    refuse_if(
        "absorb" in o, "ate cannot absorb effects. Enter blocks as a covariate: --x 'C(COL)'."
    )
    refuse_if("seed" in o and "permutations" not in o, "--seed is for --permutations.")
    spec, source = spec_of(None, o)._replace(treatment=o["treatment"]), data_of(data, o)
    refuse_if("permutations" in o and spec.clusters[1:], "--permutations takes one --cluster.")
    spec = spec if spec.se or spec.clusters else spec._replace(se="hc2")
    from olscli.estimation.samples import read
    from olscli.questions.ate import ate

    ((models, sample),) = read(source, [spec])
    experiment = Experiment(o.get("control"), o.get("permutations"), seed_of(o.get("seed")))
    results = ate(models[0], sample, experiment)
    return results if spec.by else results[0]
