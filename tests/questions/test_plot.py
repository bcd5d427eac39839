from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.formula.api import ols


def test_the_partial_plot_shows_what_the_controls_leave(cli, wages):
    data = pd.read_csv(wages)
    for formula in ("wage ~ educ + exper + firm", "wage ~ educ + exper | firm"):
        points = cli.json("plot", wages, "-f", formula)["points"]
        for axis, name in (("x", "educ"), ("y", "wage")):
            assert_allclose(
                points[axis], ols(f"{name} ~ exper + firm", data).fit().resid + np.mean(data[name])
            )


def test_the_band_is_the_confidence_interval(cli, wages):
    line = cli.json("plot", wages, "-f", "wage ~ educ")["line"]
    fit = ols("wage ~ educ", pd.read_csv(wages)).fit()
    assert_allclose(
        np.array([line["low"], line["high"]]).T,
        fit.get_prediction(pd.DataFrame({"educ": line["x"]})).conf_int(),
    )


def test_conditional_means(cli, any_batches, wages):
    points = cli.json("plot", wages, "-f", "wage ~ educ", "--kind", "means")["points"]
    expected = pl.read_csv(wages).group_by("educ").agg(pl.mean("wage"), pl.len()).sort("educ")
    assert_allclose(np.array([points["x"], points["y"], points["count"]]).T, expected)


def test_many_rows_are_binned_and_an_outlier_stays(cli):
    x, y = np.random.default_rng(0).normal(size=(2, 150_000))
    x[7], y[7] = 0.5, 90
    arguments = ["plot", cli.write({"x": x, "y": y}, "d.parquet"), "-f", "y ~ x"]
    points = cli.json(*arguments)["points"]
    assert sum(points["count"]) == len(x) > 10 * len(points["x"])
    assert (0.5, 90) in zip(points["x"], points["y"], strict=True)
    quantiles = cli.json(*arguments, "--kind", "qq")["points"]
    assert quantiles["y"][-1] == pytest.approx(90, abs=0.1)
    assert quantiles["x"][-1] == pytest.approx(stats.norm.isf(0.5 / len(x)))
    assert_allclose(quantiles["y"][50:-50], quantiles["x"][50:-50], atol=0.15)


@pytest.mark.parametrize("kind", ["scatter", "means", "residuals", "qq"])
@pytest.mark.parametrize(
    ("ending", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures(cli, kind, ending, signature):
    cli.write("$\\y$,x\n1,1\n3,2\n2,4\n7,5\n")
    arguments = ["plot", "d.csv", "--y", "$\\y$", "--x", "x", "--kind", kind]
    assert cli.text(*arguments, "-o", f"f.{ending}") == ""
    assert Path(f"f.{ending}").read_bytes().startswith(signature)
    assert cli.text(*arguments).split("┐")[1].split("└")[0].count("o") == 4


def test_term_picks_the_term_that_it_names(cli, wages):
    def drawn(formula, term):
        return cli.json("plot", wages, "-f", formula, "--term", term)["x_label"]

    assert drawn("wage ~ log(educ) + educ", "educ") == "educ (partial)"
    assert drawn("wage ~ exper + log(educ)", "Educ") == "log(educ) (partial)"
    assert "no term 'l'" in cli.refusal("plot", wages, "-f", "wage ~ female", "--term", "l")
