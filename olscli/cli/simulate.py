import math
from typing import Annotated, Any, Literal, NamedTuple

from olscli import limits
from olscli.cli import destination
from olscli.cli import options as o
from olscli.cli.messages import say
from olscli.cli.output import FIGURE_FORMATS, TEXT_FORMATS
from olscli.cli.progress import progress
from olscli.cli.request import (
    inference_of,
    output_of,
    refuse_if,
    seed_of,
)
from olscli.render import figures
from olscli.render.document import Records
from olscli.render.simulate import simulate_document
from olscli.spec import Population


def _option(name: str, metavar: str | None, help_: str) -> Any:
    return o.option("Population", name, metavar, help_)


# fmt: off
class PopulationOptions(NamedTuple):
    beta0: Annotated[float, _option("--beta0", "B", "The true intercept.")] = 1.0
    beta1: Annotated[float, _option("--beta1", "B", "The true slope.")] = 0.5
    sigma: Annotated[float, _option("--sigma", "SD", "The standard deviation of u.")] = 1.0
    x_mean: Annotated[float, _option("--x-mean", "MEAN", "The mean of x.")] = 1.0
    x_sd: Annotated[float, _option("--x-sd", "SD", "The standard deviation of x.")] = 1.0
    heteroskedastic: Annotated[bool, _option("--heteroskedastic", None,
        "Let the spread of u grow with x's distance from its mean.")] = False
    endogeneity: Annotated[float, _option("--endogeneity", "RHO",
        "The correlation of x and u.")] = 0.0
    errors: Annotated[Literal["normal", "skewed", "heavy"], _option("--errors", "KIND",
        "normal, skewed (exponential) or heavy (t with 3 df).")] = "normal"
# fmt: on


@o.grouped
def simulate(
    *,
    population: PopulationOptions,
    n: Annotated[
        list[int] | None,
        o.option(
            "Sampling",
            "--n -n",
            "N",
            "The sample size; 100 unless given. Repeatable.",
            min=3,
            max=limits.SIMULATED_ROWS,
        ),
    ] = None,
    reps: Annotated[
        int | None,
        o.option(
            "Sampling",
            "--reps",
            "N",
            "Samples to draw; 4,000 unless given.",
            min=2,
            max=limits.REPLICATES,
        ),
    ] = None,
    sample: Annotated[
        bool, o.option("Sampling", "--sample", None, "Write one drawn data set as CSV.")
    ] = False,
    seed: o.Seed = None,
    model: o.Variant = None,
    se: o.Errors = None,
    robust: o.Robust = False,
    level: o.Level = 0.95,
    writing: o.OutputOptions,
) -> None:
    """Watch the estimator over repeated samples from y = beta0 + beta1*x + u.

    \b
      olscli simulate
      olscli simulate --heteroskedastic --robust
      olscli simulate --endogeneity 0.4 --n 25 --n 100 --n 400
      olscli simulate --sample | olscli fit --y y --x x
    """
    p, sizes = Population(*population), list(dict.fromkeys(n or [100]))
    inference = inference_of(o.ModelOptions(se=se, robust=robust, level=level))
    refuse_if(
        not all(math.isfinite(v) and abs(v) < 1e30 for v in p[:5]),
        "The parameters must lie within ±1e30.",
    )
    refuse_if(not min(p.sigma, p.x_sd) > 1e-30, "--sigma and --x-sd must be above zero.")
    refuse_if(
        p.x_sd < 1e-10 * abs(p.x_mean)
        or p.sigma < 1e-10 * (abs(p.beta0) + abs(p.beta1) * (abs(p.x_mean) + p.x_sd)),
        "--x-sd or --sigma is so small beside the other parameters that rounding would hide it.",
    )
    refuse_if(not -1 < p.endogeneity < 1, "--endogeneity is a correlation, between -1 and 1.")
    refuse_if(model == "intercept-only", "simulate studies the slope, so --model needs one.")
    refuse_if(se == "hac", "The samples have no order in time, so --se hac does not apply.")
    refuse_if(
        sample and (reps or len(sizes) > 1 or model or se or robust or level != 0.95),
        "--sample draws one data set and fits nothing. Give the model's options to olscli fit.",
    )
    output = output_of(writing, [], ("csv",) if sample else (*TEXT_FORMATS, *FIGURE_FORMATS))
    if output.format in FIGURE_FORMATS:
        figures.require()
    from olscli.questions import simulate as analysis

    chosen = seed_of(seed)
    if output.format == "csv" and seed is None:
        say("Note", f"The data is simulated. To repeat it, add --seed {chosen}")
    if sample:
        with destination.writing(output.path) as stream:
            return stream.writelines(analysis.sample(p, sizes[0], chosen))
    with progress():
        result, draws = analysis.simulate(
            p, sizes, reps or 4_000, chosen, model != "no-intercept", inference
        )
    if output.format in FIGURE_FORMATS:
        with destination.writing(output.path) as stream:
            return figures.write_simulation(result, stream, output.format)

    def records(_: object) -> Records:
        return ["n", "replicate", *draws[0]._fields], [
            [size, number, *row]
            for size, columns in zip(sizes, draws, strict=True)
            for number, row in enumerate(zip(*(c.tolist() for c in columns), strict=True), 1)
        ]

    return output.emit(result, [], simulate_document, records)
