import io
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import olscli
from olscli.questions.population import draw
from olscli.spec import Population
from olscli.stats.replicates import two_stages
from olscli.stats.uniform import inverse_moments


def simulated(cli, options=""):
    return cli.json("simulate", "--seed", 1, *options.split())


def test_theory_holds(cli):
    found = simulated(cli, "--n 20 --sigma 2 --x-sd 4 --x-mean 3")
    theory = {"slope": 4 / (16 * 17), "intercept": 4 / 20 + (9 + 16 / 20) * 4 / (16 * 17)}
    for name, variance in theory.items():
        assert abs(found[name]["bias"]) < 3.5 * math.sqrt(variance / 4000)
        assert found[name]["theoretical_sd"] == pytest.approx(variance**0.5)
        assert found[name]["sd_estimate"] == pytest.approx(variance**0.5, rel=0.04)
        assert found[name]["coverage"] == pytest.approx(0.95, abs=0.012)
    assert found["error_variance"]["mean_estimate"] == pytest.approx(4, abs=0.07)


def test_broken_assumptions(cli):
    # With Var(u|x) = z², the slope's variance is three times what classical errors say.
    expected = 2 * stats.norm.cdf(1.96 / 3**0.5) - 1
    assert simulated(cli, "--n 300 --heteroskedastic")["slope"]["coverage"] == pytest.approx(
        expected, abs=0.025
    )
    assert simulated(cli, "--n 300 --heteroskedastic --se hc3")["slope"][
        "coverage"
    ] == pytest.approx(0.95, abs=0.015)
    assert simulated(cli, "--endogeneity -0.3 --sigma 2")["slope"]["bias"] == pytest.approx(
        -0.6, abs=0.012
    )
    assert simulated(cli, "--model no-intercept --beta0 2")["slope"]["bias"] == pytest.approx(
        1, abs=0.02
    )


@pytest.mark.parametrize("errors", ["skewed", "heavy"])
def test_other_errors_leave_ols_unbiased(cli, errors):
    found = simulated(cli, f"--errors {errors}")
    assert abs(found["slope"]["bias"]) < 0.006 and abs(found["intercept"]["bias"]) < 0.009
    assert found["error_variance"]["mean_estimate"] == pytest.approx(1, abs=0.08)


def test_gauss_markov_and_root_n(cli):
    small, large = simulated(cli, "--n 100 --n 400")["runs"]
    ratio = large["split_means"]["sd_estimate"] / large["slope"]["sd_estimate"]
    assert ratio == pytest.approx(math.sqrt(math.pi / 2), rel=0.04)
    assert large["slope"]["sd_estimate"] / small["slope"]["sd_estimate"] == pytest.approx(
        0.5, rel=0.06
    )


def test_the_printed_seed_repeats_a_run(cli):
    first = cli.json("simulate", "--reps", 50)
    assert cli.json("simulate", "--reps", 50, "--seed", first["seed"]) == first
    rows = pl.read_csv(
        io.StringIO(cli.text("simulate", "--reps", 50, "--seed", first["seed"], "--format", "csv"))
    )
    assert (len(rows), rows["slope"].mean()) == (50, pytest.approx(first["slope"]["mean_estimate"]))


def test_a_sample_can_be_fitted(cli):
    fit = cli.fit(cli.text("simulate", "--sample", "--seed", 2, "--n", 5000, "--beta1", 3))
    assert (fit["n"], fit["coefficients"]["x"]["estimate"]) == (5000, pytest.approx(3, abs=0.05))


def test_a_sample_is_a_frame_in_python(cli):
    frame = olscli.simulate(sample=True, seed=2, n=30, instrument=0.5)
    written = cli.text("simulate", "--sample", "--seed", 2, "--n", 30, "--instrument", 0.5)
    assert frame.columns == ["y", "x", "z"] and frame.equals(pl.read_csv(io.StringIO(written)))


def test_a_seed_draws_what_it_did_in_the_first_release(cli):
    options = "--sample --seed 3 --n 3 --endogeneity 0.4 --heteroskedastic --errors skewed"
    assert (
        cli.text("simulate", *options.split()).splitlines()[1]
        == "5.581744153980498,3.0409191213851825"
    )


@pytest.mark.parametrize(
    "x", [{}, {"x_range": "-4:8"}, {"errors": "skewed", "heteroskedastic": True}]
)
def test_the_population_has_the_correlations_asked_for(x):
    frame = olscli.simulate(sample=True, seed=1, n=200_000, instrument=0.5, endogeneity=-0.6, **x)
    u = frame["y"] - 1 - 0.5 * frame["x"]
    found = np.corrcoef([frame["x"], frame["z"], u])
    assert [*found[np.triu_indices(3, 1)], u.std()] == pytest.approx([0.5, -0.6, 0, 1], abs=0.012)


def test_a_strong_instrument_cures_the_bias(cli):
    found = simulated(cli, "--endogeneity 0.6 --instrument 0.5 --n 200 --reps 2000")
    iv = found["two_stage"]
    assert found["slope"]["bias"] == pytest.approx(0.6, abs=0.01)
    assert abs(iv["median_bias"]) < 0.012
    assert iv["theoretical_sd"] == pytest.approx(1 / 0.5 / 200**0.5)
    assert iv["spread"] == pytest.approx(iv["theoretical_sd"], rel=0.08)
    assert iv["coverage"] == pytest.approx(0.95, abs=0.015)
    assert any("cures the bias" in remark for remark in found["remarks"])


@pytest.mark.parametrize("errors", ["", "--heteroskedastic --se hc3"])
def test_a_weak_instrument_breaks_t_and_not_anderson_rubin(cli, errors):
    found = simulated(cli, f"--endogeneity 0.95 --instrument 0.05 {errors}")["two_stage"]
    assert found["coverage"] < 0.8 and found["median_bias"] > 0.5
    assert found["anderson_rubin_coverage"] == pytest.approx(0.95, abs=0.012)


def test_each_replicate_is_what_fit_gives():
    y, x, z = draw(Population(instrument=0.4), 30, 3, np.random.default_rng(0)).values()
    found = two_stages(x, z, y, True, "hc1", 0.5)
    fit = olscli.fit({"y": y[2], "x": x[2], "z": z[2]}, "y ~ 1 | x ~ z", robust=True)
    test = olscli.fit({"r": y[2] - 0.5 * x[2], "z": z[2]}, "r ~ z", robust=True)
    slope = fit.coefficients["x"]
    expected = [slope.estimate, slope.std_error, fit.first_stage["x"].f, test.coefficients["z"].p]
    assert [values[2] for values in found.values()] == pytest.approx(expected)


@pytest.mark.parametrize("n", [6, 12, 200])
def test_the_theory_of_a_uniform_x(cli, n):
    found = simulated(cli, f"--x-range -2:10 --sigma 3 --n {n} --reps 2")
    x = np.random.default_rng(0).uniform(-2, 10, (2_000_000 // n, n))
    slope = 9 / (n * x.var(axis=1))
    for name, variances in {"slope": slope, "intercept": slope * (x**2).mean(axis=1)}.items():
        assert found[name]["theoretical_sd"] == pytest.approx(variances.mean() ** 0.5, rel=0.004)


def test_a_uniform_x_in_a_huge_sample():
    n = 10**7
    assert inverse_moments(n)[0] * n == pytest.approx(1, rel=1e-5)
    x = olscli.simulate(sample=True, seed=1, n=5000, x_range="2:3")["x"]
    assert 2 <= x.min() < x.max() <= 3 and stats.kstest(x - 2, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--x-range 5:1", "lower first"),
        ("--x-range 10", "0:10"),
        ("--x-range 0:inf", "1e30"),
        ("--x-range 0:1 --x-sd 2", "Leave out"),
        ("--instrument 10", "correlation"),
        ("--instrument 0.8 --endogeneity 0.6", "less than 1"),
        ("--x-range 0:1 --endogeneity 0.99", "less than 0.955"),
        ("--sample --robust", "fits nothing"),
    ],
)
def test_refusals(cli, options, said):
    assert said in cli.refusal("simulate", *options.split(), status=2)
