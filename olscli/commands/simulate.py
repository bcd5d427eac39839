"""`simulate`: the estimator over repeated samples."""

import math
from typing import Annotated, Literal, TypedDict, Unpack

from olscli import limits
from olscli.commands.model import (
    Level,
    Robust,
    Se,
    Seed,
    Variant,
    level_of,
    se_of,
    seed_of,
)
from olscli.options import Integers, Option, checked, refuse_if, texts
from olscli.results.simulate import Simulation
from olscli.spec import Population, Trials


# fmt: off
class Options(TypedDict, total=False):
    beta0: Annotated[float, Option("Population", "B", "The true intercept; 1 unless given.")]
    beta1: Annotated[float, Option("Population", "B", "The true slope; 0.5 unless given.")]
    sigma: Annotated[float, Option("Population", "SD",
        "The standard deviation of u; 1 unless given.")]
    x_mean: Annotated[float, Option("Population", "MEAN", "The mean of x; 1 unless given.")]
    x_sd: Annotated[float, Option("Population", "SD",
        "The standard deviation of x; 1 unless given.")]
    heteroskedastic: Annotated[bool, Option("Population", None,
        "Let the spread of u grow with x's distance from its mean.")]
    endogeneity: Annotated[float, Option("Population", "RHO", "The correlation of x and u.")]
    errors: Annotated[Literal["normal", "skewed", "heavy"], Option("Population", "KIND",
        "normal (the default), skewed (exponential) or heavy (t with 3 df).")]
    n: Annotated[Integers, Option("Sampling", "N",
        "The sample size; 100 unless given. Repeatable.", "-n", 3, limits.SIMULATED_ROWS)]
    reps: Annotated[int, Option("Sampling", "N",
        "Samples to draw; 4,000 unless given.", low=2, high=limits.REPLICATES)]
    model: Variant
    se: Se
    robust: Robust
    level: Level
    seed: Seed
# fmt: on


def simulate(**options: Unpack[Options]) -> Simulation:
    """Watch the estimator over repeated samples from y = beta0 + beta1*x + u."""
    population, trials = request_of(options)
    from olscli.questions.simulate import simulate

    return simulate(population, trials)[0]


def request_of(options: Options) -> tuple[Population, Trials]:
    o = checked(options, Options)
    p = Population(**{name: value for name, value in o.items() if name in Population._fields})  # type: ignore[arg-type]
    se, model = se_of(o.get("se"), o.get("robust", False)) or "classical", o.get("model")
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
    refuse_if(
        se != "classical" and not se.startswith("hc"),
        f"The samples have no clusters and no order in time, so --se {se} does not apply.",
    )
    sizes = [int(n) for n in dict.fromkeys(texts(o, "n"))] or [100]
    seed, level = seed_of(o.get("seed")), level_of(o.get("level"))
    return p, Trials(sizes, o.get("reps", 4_000), seed, model != "no-intercept", se, level)
