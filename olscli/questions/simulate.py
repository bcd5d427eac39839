"""`simulate`: the estimator over repeated samples."""

import math
from functools import partial

import numpy as np
from msgspec.structs import asdict

from olscli import progress
from olscli.parallel import in_order
from olscli.questions.lessons import lessons
from olscli.questions.population import BATCH_ROWS, draw
from olscli.results import Curve
from olscli.results.instruments import WEAK_F
from olscli.results.simulate import Run, Sampling, Simulation, TwoStage
from olscli.spec import Population, Trials
from olscli.stats.arrays import Floats
from olscli.stats.distributions import t_critical
from olscli.stats.replicates import least_squares, two_stages
from olscli.stats.uniform import inverse_moments

BINS = 41
_NORMAL_IQR = 1.3489795003921634

Replicates = dict[str, Floats]  # by name: a value for each sample


def replicate(population: Population, n: int, trials: Trials) -> Replicates:
    _, reps, seed, intercept, se, _ = trials
    size = max(min(BATCH_ROWS // n, 20_000), 1)

    def batch(start: int) -> Replicates:
        rng = np.random.default_rng([seed, n, start])
        y, x, *z = draw(population, n, min(size, reps - start), rng).values()
        progress.advance(len(x))
        found = least_squares(x, y, intercept, se)
        return found | two_stages(x, z[0], y, intercept, se, population.beta1) if z else found

    progress.begin(f"Drawing samples of {n:,}", reps)
    batches = list(in_order(partial(batch, start) for start in range(0, reps, size)))
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def simulate(population: Population, trials: Trials) -> tuple[Simulation, list[Replicates]]:
    sizes, reps, seed, intercept, se, level = trials
    draws = [replicate(population, n, trials) for n in sizes]
    runs = [_run(population, n, d, intercept, level) for n, d in zip(sizes, draws, strict=True)]
    result = Simulation(
        seed=seed,
        reps=reps,
        model="full" if intercept else "no-intercept",
        se_type=se,
        level=level,
        population={name: v for name, v in population._asdict().items() if v is not None},
        **asdict(runs[0]),
        runs=runs,
        remarks=lessons(population, runs, trials),
        notes=[],
    )
    return result, draws


def records(sizes: list[int], draws: list[Replicates]) -> tuple[list[str], list[list[object]]]:
    """A header, and a row for each sample."""
    rows: list[list[object]] = [
        [size, number, *row]
        for size, columns in zip(sizes, draws, strict=True)
        for number, row in enumerate(np.column_stack([*columns.values()]).tolist(), 1)
    ]
    return ["n", "replicate", *draws[0]], rows


def _run(p: Population, n: int, draws: Replicates, intercept: bool, level: float) -> Run:
    t = float(t_critical(level, n - 1 - intercept))

    def sampling(true: float, name: str, variance: float) -> Sampling:
        values, errors = draws[name], draws[f"{name}_std_error"]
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

    slope_variance, constant_variance = _variances(p, n, intercept)
    slopes, variances, split = draws["slope"], draws["sigma_squared"], draws["split_means_slope"]
    return Run(
        n=n,
        slope=sampling(p.beta1, "slope", slope_variance),
        intercept=sampling(p.beta0, "intercept", constant_variance) if intercept else None,
        error_variance={
            "true": p.sigma**2,
            "mean_estimate": float(variances.mean()),
            "mc_error": float(variances.std(ddof=1) / math.sqrt(len(slopes))),
        },
        split_means={"mean_estimate": float(split.mean()), "sd_estimate": float(split.std(ddof=1))},
        histogram=_histogram(slopes, 0.0005),
        two_stage=None if p.instrument is None else _two_stage(p, n, draws, t, level),
    )


def _variances(p: Population, n: int, intercept: bool) -> tuple[float, float]:
    """Of the slope and the intercept under the Gauss-Markov assumptions, averaged over x."""
    if not intercept:  # to first order in 1/n
        return p.sigma**2 / (n * (p.x_mean**2 + p.x_sd**2)), math.nan
    if n <= 3:
        return math.nan, math.nan
    if p.x_range:
        inverse, with_mean = inverse_moments(n)
        slope, spread = p.sigma**2 / p.x_sd**2 * inverse, p.x_sd**2 * with_mean / inverse
    else:  # Sxx/Var(x) is χ² with n − 1 df, whatever x̄ is.
        slope, spread = p.sigma**2 / p.x_sd**2 / (n - 3), p.x_sd**2 / n
    return slope, p.sigma**2 / n + (p.x_mean**2 + spread) * slope


def _two_stage(p: Population, n: int, draws: Replicates, t: float, level: float) -> TwoStage:
    slopes, errors, f = (
        draws[k] for k in ("two_stage_slope", "two_stage_std_error", "first_stage_f")
    )
    low, median, high = np.quantile(slopes, [0.25, 0.5, 0.75]).tolist()
    moved = abs(p.instrument or 0) * p.x_sd * math.sqrt(n)
    return TwoStage(
        true=p.beta1,
        median_estimate=median,
        median_bias=median - p.beta1,
        spread=(high - low) / _NORMAL_IQR,
        median_std_error=float(np.nanmedian(errors)),
        theoretical_sd=p.sigma / moved if moved else math.nan,
        coverage=float((np.abs(slopes - p.beta1) <= t * errors).mean()),
        anderson_rubin_coverage=float((draws["anderson_rubin_p"] >= 1 - level).mean()),
        anderson_rubin_unbounded=float((f < t * t).mean()),
        median_first_stage_f=float(np.nanmedian(f)),
        weak=float((f < WEAK_F).mean()),
        histogram=_histogram(slopes, 0.025),
    )


def _histogram(values: Floats, tail: float) -> Curve:
    """The end bins also take the few values beyond them, so that heavy tails do not flatten it."""
    low, high = np.quantile(values, [tail, 1 - tail])
    margin = max(abs(low), abs(high)) * 1e-12 + 1e-300
    counts, edges = np.histogram(np.clip(values, low, high), BINS, (low - margin, high + margin))
    return Curve(x=((edges[1:] + edges[:-1]) / 2).tolist(), y=counts.tolist())
