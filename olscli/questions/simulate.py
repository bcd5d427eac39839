"""`simulate`: the estimator over repeated samples. Each replicate is a group to the engine."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from olscli import progress
from olscli.parallel import in_order
from olscli.questions.lessons import lessons
from olscli.results import Curve
from olscli.results.simulate import Run, Sampling, Simulation
from olscli.spec import Population, Trials
from olscli.stats import covariance, inference
from olscli.stats.arrays import Floats, Ints
from olscli.stats.distributions import t_critical
from olscli.stats.moments import summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import solve
from olscli.stats.stream import Stream

BINS = 41
_BATCH_ROWS = 250_000


class Replicates(NamedTuple):
    """One value for each sample."""

    intercept: Floats
    slope: Floats
    intercept_std_error: Floats
    slope_std_error: Floats
    sigma_squared: Floats
    split_means_slope: Floats


def draw(
    population: Population, n: int, reps: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """x and y as (reps, n). Whatever is broken, u keeps mean 0 and standard deviation σ."""
    p, shape = population, (reps, n)
    z = rng.standard_normal(shape)
    if p.errors == "skewed":
        u = rng.standard_exponential(shape) - 1
    elif p.errors == "heavy":
        u = rng.standard_t(3, shape) / math.sqrt(3)
    else:
        u = rng.standard_normal(shape)
    if p.heteroskedastic:
        u *= np.abs(z)
    if p.endogeneity:
        u = p.endogeneity * z + math.sqrt(1 - p.endogeneity**2) * u
    x = p.x_mean + p.x_sd * z
    return x, p.beta0 + p.beta1 * x + p.sigma * u


def sample(population: Population, n: int, seed: int) -> Iterator[bytes]:
    """One data set, as pieces of a CSV file."""
    rng = np.random.default_rng(seed)
    yield b"y,x\n"
    for start in range(0, n, _BATCH_ROWS):
        x, y = draw(population, min(_BATCH_ROWS, n - start), 1, rng)
        yield "".join(map("{!r},{!r}\n".format, y[0].tolist(), x[0].tolist())).encode()


def replicate(
    population: Population, n: int, reps: int, seed: int, intercept: bool, se: str
) -> Replicates:
    size = max(min(_BATCH_ROWS // n, 20_000), 1)

    def batch(start: int) -> Floats:
        rng = np.random.default_rng([seed, n, start])
        x, y = draw(population, n, min(size, reps - start), rng)
        progress.advance(len(x))
        return np.array([*_least_squares(x, y, intercept, se), _split_means(x, y)])

    progress.begin(f"Drawing samples of {n:,}", reps)
    return Replicates(
        *np.concatenate(list(in_order(partial(batch, s) for s in range(0, reps, size))), axis=1)
    )


def _least_squares(x: Floats, y: Floats, intercept: bool, se: str) -> list[Floats]:
    reps, n = x.shape
    vectors = [np.broadcast_to(1.0, x.size), x.ravel(), y.ravel()]
    rows = Rows.of(vectors, np.arange(reps).repeat(n), reps)
    used = np.tile([intercept, True, True], (reps, 1))
    solution = solve(summarise(Stream.of(rows), rows.shape, used), used)
    df = n - solution.kept.sum(axis=1)
    found = covariance.classical(solution, df)
    if se != "classical":
        rows = rows.minus(solution.anchor)
        hat = covariance.leverage(rows, solution) if se in ("hc2", "hc3") else None
        meat = covariance.scores(rows, solution, se, hat).gram()
        found = covariance.heteroskedastic(solution, meat, se, np.full(reps, n), df)
    values, variances = solution.coefficients, inference.variances(solution, found)
    values = np.where(solution.kept, values, np.nan)
    return [*values.T[:2], *np.sqrt(variances.T[:2]), solution.ssr / df]


def _split_means(x: Floats, y: Floats) -> Floats:
    """The slope between the means of the lower and upper halves of x: linear, and unbiased."""
    middle = x.shape[1] // 2
    upper = x >= np.partition(x, middle, axis=1)[:, middle, None]
    weights = upper - upper.mean(axis=1, keepdims=True)
    return np.einsum("ij,ij->i", weights, y - y[:, :1]) / np.einsum(
        "ij,ij->i", weights, x - x[:, :1]
    )


def simulate(population: Population, trials: Trials) -> tuple[Simulation, list[Replicates]]:
    sizes, reps, seed, intercept, se, level = trials
    draws = [replicate(population, n, reps, seed, intercept, se) for n in sizes]
    runs = [_run(population, n, d, intercept, level) for n, d in zip(sizes, draws, strict=True)]
    result = Simulation(
        seed=seed,
        reps=reps,
        model="full" if intercept else "no-intercept",
        se_type=se,
        level=level,
        population=population._asdict(),
        **asdict(runs[0]),
        runs=runs,
        remarks=lessons(population, runs, trials),
        notes=[],
    )
    return result, draws


def _run(p: Population, n: int, draws: Replicates, intercept: bool, level: float) -> Run:
    t = float(t_critical(level, n - 1 - intercept))

    def sampling(true: float, values: Floats, errors: Floats, variance: float) -> Sampling:
        sd = float(values.std(ddof=1))
        return Sampling(
            true=true,
            mean_estimate=float(values.mean()),
            bias=float((values - true).mean()),
            bias_mc_error=sd / math.sqrt(len(values)),
            sd_estimate=sd,
            mean_std_error=float(errors.mean()),
            theoretical_sd=math.sqrt(variance),
            coverage=float((np.abs(values - true) <= t * errors).mean()),
        )

    # Under the Gauss-Markov assumptions, σ² E(1/Sxx), where Sxx/Var(x) is χ² with n − 1 df.
    slope_variance = p.sigma**2 / p.x_sd**2 / (n - 3) if n > 3 else math.nan
    constant_variance = p.sigma**2 / n + (p.x_mean**2 + p.x_sd**2 / n) * slope_variance
    if not intercept:  # to first order in 1/n
        slope_variance = p.sigma**2 / (n * (p.x_mean**2 + p.x_sd**2))
    counts, edges = _histogram(draws.slope)
    return Run(
        n=n,
        slope=sampling(p.beta1, draws.slope, draws.slope_std_error, slope_variance),
        intercept=sampling(p.beta0, draws.intercept, draws.intercept_std_error, constant_variance)
        if intercept
        else None,
        error_variance={
            "true": p.sigma**2,
            "mean_estimate": float(draws.sigma_squared.mean()),
            "mc_error": float(draws.sigma_squared.std(ddof=1) / math.sqrt(len(draws.slope))),
        },
        split_means={
            "mean_estimate": float(draws.split_means_slope.mean()),
            "sd_estimate": float(draws.split_means_slope.std(ddof=1)),
        },
        histogram=Curve(x=((edges[1:] + edges[:-1]) / 2).tolist(), y=counts.tolist()),
    )


def _histogram(values: Floats) -> tuple[Ints, Floats]:
    """The end bins also take the few values beyond them, so that heavy tails do not flatten it."""
    low, high = np.quantile(values, [0.0005, 0.9995])
    margin = max(abs(low), abs(high)) * 1e-12 + 1e-300
    return np.histogram(np.clip(values, low, high), BINS, (low - margin, high + margin))
