"""`ate`: the average effect of a treatment."""

from typing import Annotated, Any, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, ModelOptions, Seed, seed_of, spec_of
from olscli.options import Option, checked, refuse_if
from olscli.results.ate import Treatment
from olscli.spec import Experiment


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    treatment: Annotated[str, Option("Experiment", "COL", "The column that holds each row's arm.")]
    control: Annotated[str, Option("Experiment", "LABEL", "The control arm, if it is not obvious.")]
    blocks: Annotated[str, Option("Experiment", "COL",
        "The blocks or pairs within which treatment was assigned.")]
    permutations: Annotated[int, Option("Experiment", "N",
        "Add a randomization p-value.", low=1, high=10**8)]
    seed: Seed
    by: By
# fmt: on


@one_blas_thread
def ate(data: Source, **options: Unpack[Options]) -> Treatment | Any:
    """Estimate the average effect of a treatment. With `by`, the result is a list."""
    o = checked(options, Options)
    refuse_if(not ("y" in o and "treatment" in o), "ate needs --y and --treatment.")
    refuse_if("model" in o, "The treatment sets ate's model. Leave out --model.")
    refuse_if(
        "absorb" in o,
        "ate cannot absorb effects. If treatment was assigned within groups, use --blocks COL; "
        "for a panel, olscli did.",
    )
    refuse_if(
        "endog" in o or "instrument" in o,
        "ate takes no instruments. For the effect on those who comply, use olscli fit with "
        "--endog RECEIVED --instrument ASSIGNED.",
    )
    refuse_if("seed" in o and "permutations" not in o, "--seed is for --permutations.")
    spec, source = spec_of(None, o)._replace(treatment=o["treatment"]), data_of(data, o)
    refuse_if("permutations" in o and spec.clusters[1:], "--permutations takes one --cluster.")
    usual = ["hc2", "cr2", "cluster"][min(len(spec.clusters), 2)]
    spec = spec._replace(se=spec.se or usual, keys=(o["blocks"],) if "blocks" in o else ())
    refuse_if(spec.keys and spec.clusters[1:], "--blocks takes one --cluster.")
    refuse_if(
        spec.keys and spec.se != usual,
        "--blocks sets the kind of standard error. Leave out --se and --robust.",
    )
    from olscli.estimation.samples import read
    from olscli.questions.ate import ate

    ((models, sample),) = read(source, [spec])
    experiment = Experiment(o.get("control"), o.get("permutations"), seed_of(o.get("seed")))
    results = ate(models[0], sample, experiment)
    return results if spec.by else results[0]
