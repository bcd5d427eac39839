import io
import math

import polars as pl
import pytest
from scipy import stats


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
