"""What a simulation shows, in sentences made from its own numbers."""

import math

from olscli.phrases import figure, percent
from olscli.results.instruments import WEAK_F
from olscli.results.simulate import Run, TwoStage
from olscli.spec import Population, Trials


def lessons(p: Population, runs: list[Run], trials: Trials) -> list[str]:
    run, said = runs[0], []
    slope, other = run.slope, run.split_means
    bias, coverage = figure(slope.bias, 3), percent(slope.coverage)
    covering = f"{percent(trials.level, 6)} intervals cover the true slope {coverage} of the time"
    omitted = not trials.intercept and p.beta0 != 0
    if p.endogeneity:
        said.append(
            f"x and u are correlated, so the slope is biased by {bias}; theory gives ρσ/sd(x) = "
            f"{figure(p.endogeneity * p.sigma / p.x_sd, 3)} with an intercept. No sample size "
            "cures it."
        )
    if omitted:
        limit = p.beta0 * p.x_mean / (p.x_mean**2 + p.x_sd**2)
        said.append(
            f"The fit leaves out a true intercept of {figure(p.beta0)}, so the slope's bias is "
            f"{bias}; in large samples, leaving it out adds β₀·E(x)/E(x²) = {figure(limit, 3)}."
        )
    if not (p.endogeneity or omitted):
        errors = abs(slope.bias) / slope.bias_mc_error if slope.bias_mc_error else 0
        said.append(
            f"OLS is unbiased: its estimates average {figure(slope.mean_estimate)}, which is "
            f"{errors:.1f} Monte Carlo errors from the truth."
        )
    if p.heteroskedastic and trials.se == "classical":
        said.append(
            f"The spread of u changes with x, so classical standard errors mislead: {covering}. "
            "Add --robust to mend it."
        )
    elif p.heteroskedastic:
        said.append(f"The spread of u changes with x. Robust errors allow for it: {covering}.")
    if p.errors != "normal":
        shape = "skewed" if p.errors == "skewed" else "heavy-tailed"
        said.append(
            f"The errors are {shape}, which adds no bias, but t intervals are exact only for "
            f"normal errors: here {covering}."
        )
    if not (p.endogeneity or omitted or p.heteroskedastic):
        variance = run.error_variance
        said.append(
            f"SSR/(n−k) is unbiased for σ² = {figure(variance['true'])}: it averages "
            f"{figure(variance['mean_estimate'])} ± {figure(variance['mc_error'], 2)}."
        )
        said.append(
            "Gauss-Markov: the slope between the means of the lower and upper halves of x is also "
            "linear and unbiased, but has "
            f"{(other['sd_estimate'] / slope.sd_estimate) ** 2:.2f} times the variance of OLS."
        )
    if run.two_stage:
        said += _instrument(p, run, run.two_stage, trials.level)
    if len(runs) > 1:
        last = runs[-1]
        said.append(
            f"From n = {run.n:,} to {last.n:,} the slope's spread is multiplied by "
            f"{figure(last.slope.sd_estimate / slope.sd_estimate, 3)}; the 1/√n rule "
            f"gives {figure(math.sqrt(run.n / last.n), 3)}."
        )
    return said


def _instrument(p: Population, run: Run, iv: TwoStage, level: float) -> list[str]:
    wider = f"its spread is {figure(iv.spread / run.slope.sd_estimate, 3)} times that of OLS"
    if iv.median_first_stage_f >= WEAK_F:
        cure = "The instrument cures the bias" if p.endogeneity else "x needs no instrument here"
        return [
            f"{cure}: the median 2SLS estimate is {figure(iv.median_estimate)}, and "
            f"{percent(level, 6)} intervals cover the true slope {percent(iv.coverage)} of the "
            f"time. The price is precision: {wider}."
        ]
    return [
        f"The instrument is weak: the first-stage F is below {WEAK_F} in {percent(iv.weak)} of the "
        f"samples. The median 2SLS estimate is off by {figure(iv.median_bias, 3)}, {wider}, and "
        f"its {percent(level, 6)} intervals cover the true slope {percent(iv.coverage)} of the "
        "time.",
        "Anderson-Rubin sets do not rest on the instrument's strength. They cover it "
        f"{percent(iv.anderson_rubin_coverage)} of the time, and show how little the data say: "
        f"{percent(iv.anderson_rubin_unbounded)} of them have no bounds.",
    ]
