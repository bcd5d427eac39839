import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.conftest import ROOT

DATA = ROOT / "tests/reference/instruments.csv"
R = json.loads(DATA.with_suffix(".json").read_text())
SEVERAL = "y ~ x | d + e ~ z1 + z2 + z3"


def matrix(fit, names=("(Intercept)", "x", "d", "e")):
    names = [name for name in names if name in fit["vcov"]]
    return [[fit["vcov"][a][b] for b in names] for a in names]


@pytest.mark.parametrize("case", R["fixest"])
def test_matches_fixest(cli, any_batches, case):
    r = R["fixest"][case]
    fit = cli.json("fit", DATA, "-f", r["formula"], *r["options"], "--vcov")
    names = [re.sub("plan(.)", r"plan[\1]", name) for name in r["terms"]]
    assert set(fit["coefficients"]) == set(names)
    found = [[fit["coefficients"][name][key] for name in names] for key in ("estimate", "p")]
    assert_allclose(found, [r["estimates"], r["p"]], 1e-7)
    assert_allclose(matrix(fit, names), r["vcov"], 1e-7)
    assert_allclose(fit["ssr_residual"], r["ssr"], 1e-8)
    stages = list(fit["first_stage"].values())
    tests = zip([*stages, fit["endogeneity"]], [*r["first_stage"], r["endogeneity"]], strict=True)
    for ours, theirs in tests:
        assert_allclose([ours["f"], ours["p"]], [theirs["f"], theirs["p"]], 1e-6)
    assert_allclose([s["partial_r_squared"] for s in stages], r["partial_r_squared"], 1e-7)
    assert_allclose(cli.table({"coefficients": fit["ols"]}), r["ols"], 1e-8)
    if r["overidentification"] is None:
        assert fit["overidentification"] is None
    else:
        assert_allclose(fit["overidentification"]["statistic"], r["overidentification"], 1e-7)
    if r["anderson_rubin"] is None:
        assert "anderson_rubin" not in fit
    else:
        ends = np.array(fit["anderson_rubin"], float).ravel()
        assert_allclose(ends, np.array(r["anderson_rubin"], float), 1e-7)


def test_matches_aer(cli):
    fit, r = cli.json("fit", DATA, "-f", SEVERAL, "--vcov"), R["aer"]
    assert_allclose(matrix(fit), r["vcov"], 1e-10)
    for key in ("r_squared", "adj_r_squared", "sigma", "f"):
        assert_allclose(fit[key], r[key], 1e-10)
    assert [fit[key] for key in ("sse_explained", "log_likelihood", "aic", "bic")] == [None] * 4
    stages, sargan = list(fit["first_stage"].values()), fit["overidentification"]
    found = [[t["df"], t["df_residual"], t["f"], t["p"]] for t in (*stages, fit["endogeneity"])]
    assert_allclose(found, r["diagnostics"][:3], 1e-9)
    assert sargan["test"] == "sargan"
    df, _, statistic, p = r["diagnostics"][3]
    assert_allclose([sargan["df"], sargan["statistic"], sargan["p"]], [df, statistic, p], 1e-9)
    assert_allclose([s["conditional_f"] for s in stages], r["conditional_f"], 1e-9)


def test_matches_sandwich(cli):
    hac = cli.json("fit", DATA, "-f", SEVERAL, "--vcov", "--se", "hac", "--lags", 3)
    assert_allclose(matrix(hac), R["aer"]["hac"], 1e-9)
    fit = cli.json("fit", DATA, "-f", SEVERAL, "--vcov", "--se", "hc0")
    assert_allclose(matrix(fit), R["aer"]["hc0"], 1e-9)
    found = [test["f"] for test in (*fit["first_stage"].values(), fit["endogeneity"])]
    assert_allclose(found, [row[2] for row in R["aer"]["hc0_diagnostics"]], 1e-9)


@pytest.mark.parametrize("kind", R["estimatr"])
def test_matches_estimatr(cli, kind):
    model = ["fit", DATA, "-f", "y ~ x | d ~ z1 + z2", *["--cluster", "state"] * (kind == "cr2")]
    fit, r = cli.json(*model, "--vcov", "--se", kind), R["estimatr"][kind]
    assert_allclose(matrix(fit), r["vcov"], 1e-9)
    assert_allclose([c["p"] for c in fit["coefficients"].values()], r["p"], 1e-7)
    plain = cli.json(*model, "--robust")["overidentification"]
    assert fit["overidentification"] == pytest.approx(plain)
