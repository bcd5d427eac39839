"""Test results as verdicts in words, arranged by the Gauss-Markov assumptions."""

import math

import numpy as np

from olscli.estimation.fit import Fit
from olscli.phrases import figure, p_value
from olscli.questions.dummies import is_dummy
from olscli.results.check import Checkup, Finding, Influence, Test
from olscli.sampling.sample import Sample
from olscli.stats.distributions import t_tails

ALPHA = 0.05
HIGH_VIF = 10
Verdict = tuple[str, str]


def findings(
    fit: Fit,
    sample: Sample,
    checkup: Checkup,
    rows: list[Influence],
    skewness: float,
    kurtosis: float,
) -> list[Finding]:
    tests = checkup.tests
    verdicts = {
        "Linearity": _linearity(fit, sample, tests["reset"]),
        "Independent sampling": _independence(fit, tests["durbin_watson"]),
        "Variation in x": _variation(fit, checkup),
        "Zero conditional mean": (
            "untested",
            "Residuals cannot test it: OLS makes them uncorrelated with x. Ask what is left out; "
            "add it with --x or --absorb.",
        ),
        "Constant variance": _variance(fit, tests["breusch_pagan"], tests["white"]),
        "Normality": _normality(fit, tests["jarque_bera"], skewness, kurtosis),
        "Influence": _influence(fit, checkup, rows),
    }
    return [Finding(topic=t, verdict=v, message=m) for t, (v, m) in verdicts.items()]


def _p(name: str, test: Test) -> str:
    return f"{name} p = {p_value(test.p)}".replace("= <", "< ").replace(" ", "\u00a0")


def _untested(name: str) -> Verdict:
    return "untested", f"{name} is undefined for this fit."


def _linearity(fit: Fit, sample: Sample, test: Test) -> Verdict:
    if math.isnan(test.p):
        return _untested("RESET")
    if test.p >= ALPHA:
        return "ok", f"The fit misses no clear bend ({_p('RESET', test)})."
    columns = fit.design.columns
    plain = (
        c.name
        for at, c in enumerate(columns[:-1])
        if at and not c.levels and not is_dummy(fit, sample, at)
    )
    unsquared = (n for n in plain if n.isidentifier() and f"{n}^2" not in fit.design.names)
    square = f"--x '{next(unsquared, 'x')}^2'"
    logs = "--log-x" if fit.model.y.node.args else "--log-y, --log-x"
    return "warning", f"The data follow a curve ({_p('RESET', test)}). Try {logs} or {square}."


def _independence(fit: Fit, test: Test) -> Verdict:
    if math.isnan(test.p):
        if fit.model.spec.time and not fit.model.spec.unit and fit.solution.ssr[0]:
            return "untested", (
                f"Durbin-Watson needs one row for each {fit.model.spec.time}. For a panel, add "
                "--unit."
            )
        return _untested("Durbin-Watson")
    order = f"{fit.model.spec.time or 'file'} order"
    order += f" within {fit.model.spec.unit}" * bool(fit.model.spec.unit)
    found = f"Durbin-Watson {test.statistic:.2f} in {order}, {_p('', test).strip()}"
    # The test is against positive correlation, the usual kind; negative needs strong evidence.
    if ALPHA <= test.p <= 0.995:
        return "ok", f"Neighbouring residuals look unrelated ({found})."
    advice = "Use --se hac for a time series, or --cluster COL for groups."
    advice = f"Use --cluster {unit}" if (unit := fit.model.spec.unit) else advice
    advice = "Your standard errors allow for dependence." if fit.errors.options else advice
    how = "move together" if test.p < ALPHA else "alternate in sign"
    return "warning", f"Neighbouring residuals {how} ({found}). {advice}"


def _variation(fit: Fit, checkup: Checkup) -> Verdict:
    vif = {name: term.per_df for name, term in checkup.gvif.items()}
    if not vif:
        return "untested", "The model has no x."
    name = max(vif, key=vif.__getitem__)
    if vif[name] > HIGH_VIF:
        return "warning", (
            f"{name} largely repeats other terms (VIF {figure(vif[name], 3)}), which widens its "
            "interval but does not bias it. Test such terms jointly with fit --test."
        )
    first, n = next(iter(checkup.vif)), fit.n[0]
    sd = math.sqrt(
        fit.spread.variation[0, fit.design.names.index(first)] / fit.spread.weight[0] * n / (n - 1)
    )
    largest = f"; the largest VIF is {figure(vif[name], 3)}" * (len(vif) > 1)
    return "ok", f"{first} has standard deviation {figure(sd)}{largest}."


def _variance(fit: Fit, pagan: Test, white: Test) -> Verdict:
    if math.isnan(pagan.p):
        return _untested("Breusch-Pagan")
    found = f"{_p('Breusch-Pagan', pagan)}, {_p('White', white)}"
    if not (pagan.p < ALPHA or white.p < ALPHA):
        return "ok", f"The spread looks even ({found})."
    classical = fit.errors.name == "classical"
    advice = "Use --robust." if classical else "Your standard errors allow for that."
    return "warning", f"The spread changes with x ({found}). {advice}"


def _normality(fit: Fit, test: Test, skewness: float, kurtosis: float) -> Verdict:
    if math.isnan(test.p):
        return _untested("Jarque-Bera")
    if test.p >= ALPHA:
        return "ok", f"The residuals look normal ({_p('Jarque-Bera', test)})."
    matters = (
        "In a sample this large it matters little" if fit.df[0] > 100 else "So p-values are rough"
    )
    advice = (
        "--log-y may help" if skewness > 0.5 and not fit.model.y.node.args else "see plot --kind qq"
    )
    return "warning", (
        f"Skewness is {skewness:.2f} and kurtosis {kurtosis:.2f} ({_p('Jarque-Bera', test)}). "
        f"{matters}; {advice}."
    )


def _influence(fit: Fit, checkup: Checkup, rows: list[Influence]) -> Verdict:
    if not rows:
        return "untested", "The fit is perfect, so no row moves it."
    n, top, problems = fit.n[0], rows[0], []
    far = max(rows, key=lambda row: row.leverage)
    if far.leverage > max(0.5, 3 * fit.equation.k[0] / n) or math.isnan(far.cooks_distance):
        problems.append(f"{far.place} is a leverage point, far from the rest in x")
    odd = max(rows, key=lambda row: abs(np.nan_to_num(row.studentized_residual)))
    if n * t_tails(odd.studentized_residual, fit.df[0] - 1) < ALPHA:  # Bonferroni
        problems.append(f"{odd.place} is an outlier in y")
    after = checkup.without_top or {}
    flipped = [
        name
        for name in checkup.vif
        if name in after
        and (after[name].p - ALPHA) * (checkup.fit.coefficients[name].p - ALPHA) < 0
    ]
    if flipped:
        problems.append(f"dropping {top.place} moves p for {flipped[0]} across {ALPHA}")
    elif top.cooks_distance > 1 and not problems:
        problems.append(f"{top.place} pulls the fit strongly")
    if not problems:
        return "ok", "No single row drives the result."
    text = "; ".join(problems)
    text = text.replace("line", "Line", 1) if text.startswith("line ") else text
    text = text[0].upper() + text[1:] if text.startswith(("row ", "dropping ")) else text
    return "warning", f"{text}. Check the data, or compare a fit with --where."
