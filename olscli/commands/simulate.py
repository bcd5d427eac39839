"""`simulate`: the estimator over repeated samples."""

import math
from typing import Annotated, Any, Literal, TypedDict, Unpack

from olscli import limits
from olscli.blas import one_blas_thread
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
from olscli.phrases import quoted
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
    x_range: Annotated[str, Option("Population", "FROM:TO",
        "Draw x uniformly from this range, such as 0:10. It is normal otherwise.")]
    heteroskedastic: Annotated[bool, Option("Population", None,
        "Let the spread of u grow with x's distance from its mean.")]
    endogeneity: Annotated[float, Option("Population", "RHO", "The correlation of x and u.")]
    instrument: Annotated[float, Option("Population", "STRENGTH",
        "Add 2SLS, with an instrument z that has this correlation with x and none with u.")]
    errors: Annotated[Literal["normal", "skewed", "heavy"], Option("Population", "KIND",
        "normal (the default), skewed (exponential) or heavy (t with 3 df).")]
    n: Annotated[Integers, Option("Sampling", "N",
        "The sample size; 100 unless given. Repeatable.", "-n", 3, limits.SIMULATED_ROWS)]
    reps: Annotated[int, Option("Sampling", "N",
        "Samples to draw; 4,000 unless given.", low=2, high=limits.REPLICATES)]
    sample: Annotated[bool, Option("Sampling", None, "Write one drawn data set as CSV.")]
    model: Variant
    se: Se
    robust: Robust
    level: Level
    seed: Seed
# fmt: on


@one_blas_thread
def simulate(**options: Unpack[Options]) -> Simulation | Any:
    """Watch the estimator over repeated samples from y = beta0 + beta1*x + u.

    With `sample=True`, the result is one drawn data set, as a polars frame.
    """
    population, trials = request_of(options)
    if options.get("sample"):
        import polars as pl

        from olscli.questions.population import sample

        return pl.concat(map(pl.DataFrame, sample(population, trials.sizes[0], trials.seed)))
    from olscli.questions.simulate import simulate

    return simulate(population, trials)[0]


def request_of(options: Options) -> tuple[Population, Trials]:
    o = checked(options, Options)
    p = _population(o)
    se, model = se_of(o.get("se"), o.get("robust", False)) or "classical", o.get("model")
    refuse_if(model == "intercept-only", "simulate studies the slope, so --model needs one.")
    refuse_if(
        se != "classical" and not se.startswith("hc"),
        f"The samples have no clusters and no order in time, so --se {se} does not apply.",
    )
    sizes = [int(n) for n in dict.fromkeys(texts(o, "n"))] or [100]
    refuse_if(
        o.get("sample")
        and (sizes[1:] or o.get("robust") or o.keys() & {"reps", "model", "se", "level"}),
        "--sample draws one data set and fits nothing. Give the model's options to olscli fit.",
    )
    seed, level = seed_of(o.get("seed")), level_of(o.get("level"))
    return p, Trials(sizes, o.get("reps", 4_000), seed, model != "no-intercept", se, level)


def _population(o: Options) -> Population:
    given: dict[str, Any] = {name: value for name, value in o.items() if name in Population._fields}
    if "x_range" in o:
        refuse_if(
            "x_mean" in o or "x_sd" in o,
            "--x-range sets the mean and the spread of x. Leave out --x-mean and --x-sd.",
        )
        low, high = given["x_range"] = _range(o["x_range"])
        given |= {"x_mean": (low + high) / 2, "x_sd": (high - low) / math.sqrt(12)}
    p = Population(**given)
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
    refuse_if(not -1 < (p.instrument or 0) < 1, "--instrument is a correlation, between -1 and 1.")
    most = 3 / math.pi if p.x_range else 1  # of x's variance, that normal variables can explain
    refuse_if(
        p.endogeneity**2 + (p.instrument or 0) ** 2 >= most - 1e-15,
        "u and the instrument are unrelated, so they cannot explain that much of x between them: "
        f"the squares of --endogeneity and --instrument must add up to less than {most:.3g}.",
    )
    return p


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    refuse_if(
        not low < high,
        f"--x-range takes two numbers, the lower first, as in 0:10, and not {quoted(text)}.",
    )
    return low, high
