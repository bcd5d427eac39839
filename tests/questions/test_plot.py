import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from patsy import dmatrix
from scipy import stats
from statsmodels.formula.api import ols, wls
from statsmodels.sandbox.regression.gmm import IV2SLS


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


def test_term_picks_the_term_that_it_names(cli, wages):
    def drawn(formula, *options):
        return cli.json("plot", wages, "-f", formula, *options)["x_label"]

    assert drawn("wage ~ log(educ) + educ", "--term", "educ") == "educ"
    assert drawn("wage ~ exper + log(educ)", "--term", "Educ") == "educ"
    assert drawn("wage ~ exper + log(educ)", "--term", "log(educ)") == "log(educ) (partial)"
    assert drawn("log(wage) ~ log(educ)") == "log(educ)"
    assert drawn("log(wage) ~ log(educ) + exper", "--kind", "curve") == "educ"
    assert drawn("wage ~ female * exper") == "exper"
    assert "no term 'l'" in cli.refusal("plot", wages, "-f", "wage ~ female", "--term", "l")


def mean_prediction(fit, data, x, values, weights=None, **fixed):
    """statsmodels' estimate and interval of the mean prediction, with some columns set."""
    design = dmatrix(fit.model.formula.partition("~")[2], data).design_info
    rows = [
        np.average(dmatrix(design, data.assign(**{x: value}, **fixed)), 0, weights)
        for value in values
    ]
    found = fit.t_test(np.array(rows))
    return np.c_[found.effect, found.conf_int()]


def assert_line(line, fit, data, x, every=40, **fixed):
    found = np.array([line["y"], line["low"], line["high"]]).T[::every]
    assert_allclose(found, mean_prediction(fit, data, x, line["x"][::every], **fixed))


def test_a_quadratic_is_a_curve_through_the_data_as_they_are(cli, wages):
    data, plot = pd.read_csv(wages), cli.json("plot", wages, "log(wage) ~ exper + exper^2")
    assert (plot["x_label"], plot["y_label"]) == ("exper", "log(wage)")
    assert_allclose([plot["points"]["x"], plot["points"]["y"]], [data.exper, np.log(data.wage)])
    assert_line(plot["line"], ols("np.log(wage) ~ exper + I(exper**2)", data).fit(), data, "exper")


def test_each_level_has_a_line_and_its_points_are_its_residuals(cli, any_batches, wages):
    formula = "wage ~ female*log(educ) + region + exper"
    plot = cli.json("plot", wages, formula, "--weights", "hours", "--robust")
    data = pd.read_csv(wages)
    fit = wls(formula.replace("log", "np.log"), data, weights=data.hours).fit(
        cov_type="HC1", use_t=True
    )
    assert plot["y_label"] == "wage (adjusted)"
    assert [line["label"] for line in plot["lines"]] == ["female = 0", "female = 1"]
    points = pd.DataFrame(plot["points"])
    for female, line in enumerate(plot["lines"]):
        own, fixed = data[data.female == female], {"female": female, "weights": data.hours}
        assert (line["x"][0], line["x"][-1]) == (own.educ.min(), own.educ.max())
        assert_line(line, fit, data, "educ", **fixed)
        values, at = np.unique(own.educ, return_inverse=True)
        heights = mean_prediction(fit, data, "educ", values, **fixed)[at, 0]
        assert_allclose(points.y[points.line == female], heights + fit.resid[own.index])


def test_an_interacting_number_has_lines_at_three_percentiles(cli, wages):
    data, plot = pd.read_csv(wages), cli.json("plot", wages, "wage ~ educ*exper")
    fit, points = ols("wage ~ educ*exper", data).fit(), pd.DataFrame(plot["points"])
    values = np.percentile(data.exper, [10, 50, 90], method="inverted_cdf")
    nearest = np.abs(data.exper.to_numpy()[:, None] - values).argmin(axis=1)
    for number, (value, line) in enumerate(zip(values, plot["lines"], strict=True)):
        assert line["label"] == f"exper = {value}"
        assert_line(line, fit, data, "educ", exper=value)
        own = data[nearest == number]
        heights = fit.predict(own.assign(exper=value))
        assert_allclose(points.y[points.line == number], heights + fit.resid[own.index])


def test_effects_give_the_curve_of_their_dummies(cli, wages):
    data, plot = pd.read_csv(wages), cli.json("plot", wages, "wage ~ exper + exper^2 | firm")
    fit, line = ols("wage ~ exper + I(exper**2) + firm", data).fit(), plot["line"]
    assert_allclose(line["y"][::60], mean_prediction(fit, data, "exper", line["x"][::60])[:, 0])
    heights = mean_prediction(fit, data, "exper", data.exper[:5])[:, 0]
    assert_allclose(plot["points"]["y"][:5], heights + fit.resid[:5])


@pytest.mark.parametrize("terms", ["female*exper", "exper + exper:female"])
def test_lines_whose_gap_the_effects_absorb_keep_their_slopes(cli, wages, terms):
    plot = cli.json("plot", wages, f"wage ~ {terms} | female^region")
    b = ols("wage ~ exper + exper:female + C(female):region", pd.read_csv(wages)).fit().params
    slopes = [np.polyfit(line["x"], line["y"], 1)[0] for line in plot["lines"]]
    assert_allclose(slopes, [b["exper"], b["exper"] + b["exper:female"]])
    assert "cannot tell their heights" in plot["caption"]


def test_a_category_has_an_interval_for_each_level(cli, wages):
    data, plot = pd.read_csv(wages), cli.json("plot", wages, "wage ~ region + educ")
    assert plot["x_levels"] == sorted(set(data.region))
    line = plot["line"] | {"x": plot["x_levels"]}
    assert_line(line, ols("wage ~ region + educ", data).fit(), data, "region", every=1)


def test_an_instrumented_line_has_the_slope_of_two_stage_least_squares(cli):
    z, w, u = np.random.default_rng(1).normal(size=(3, 200))
    d, one = z + u, np.ones(200)
    y = d + w + 2 * u
    arguments = ["plot", cli.write({"y": y, "d": d, "z": z, "w": w}), "y ~ w | d ~ z"]
    plot, fit = cli.json(*arguments), IV2SLS(y, np.c_[one, w, d], np.c_[one, w, z]).fit()
    line = plot["line"]
    expected = fit.t_test(np.array([[1, w.mean(), x] for x in line["x"]]), use_t=True)
    assert_allclose(np.c_[line["low"], line["high"]], expected.conf_int())
    assert_allclose(plot["points"]["y"], y - fit.params[1] * (w - w.mean()))
    assert "two-stage" in plot["caption"]
    squared = ["plot", "d.csv", "y ~ w + w^2 | d ~ z", "--term", "w^2"]
    assert "own values" in cli.refusal(*squared, status=2)


def test_a_lag_is_drawn_against_its_own_values(cli):
    x, y = np.random.default_rng(2).normal(size=(2, 30))
    cli.write({"t": np.arange(30), "x": x, "y": y})
    plot = cli.json("plot", "d.csv", "y ~ lag(x) + lag(x)^2", "--time", "t")
    assert_allclose([plot["points"]["x"], plot["points"]["y"]], [x[:-1], y[1:]])
    line = plot["line"]
    assert_allclose(line["y"], np.polyval(np.polyfit(x[:-1], y[1:], 2), line["x"]))


def test_what_is_not_identified_is_not_drawn(cli):
    cli.write("y,x,twice\n1,1,2\n3,2,4\n2,4,8\n7,5,10\n")
    assert "collinear" in cli.refusal("plot", "d.csv", "y ~ x + x^2 + twice")
    exact = cli.json("plot", "d.csv", "y ~ x + x^2 + x^3")
    assert "low" not in exact["line"] and "no errors" in exact["caption"]


@pytest.mark.parametrize("kind", ["scatter", "means", "residuals", "qq"])
@pytest.mark.parametrize("formula", ["wage ~ educ + exper", "wage ~ female*exper + educ | year"])
def test_each_group_is_drawn_as_if_alone(cli, wages, kind, formula):
    arguments = ["plot", wages, formula, "--kind", kind]
    together = cli.json(*arguments, "--by", "region", "--where", 'region != "north"')[1]
    alone = cli.json(*arguments, "--where", 'region == "south"')
    assert (together["group"], together["caption"]) == ({"region": "south"}, alone["caption"])
    for ours, theirs in zip(
        *([plot["points"], *plot.get("lines", [plot.get("line")])] for plot in (together, alone)),
        strict=True,
    ):
        for key in theirs.keys() - {"label"}:
            assert_allclose(ours[key], theirs[key], atol=1e-9)


def test_frequencies_draw_the_expanded_data(cli):
    data = pd.DataFrame({"y": [1, 3, 2, 7, 5], "x": [1, 2, 4, 5, 8], "n": [2, 1, 3, 1, 2]})
    data["w"] = [0, 4, 1, 1, 3]
    cli.write(data.to_csv(index=False))
    cli.write(data.loc[data.index.repeat(data.n)].to_csv(index=False), "long.csv")
    short = cli.json("plot", "d.csv", "y ~ log(x) + w", "--frequency", "n")
    long = cli.json("plot", "long.csv", "y ~ log(x) + w")
    for part, key in (("points", "y"), ("line", "low")):
        assert_allclose(short[part][key], long[part][key])


def test_coefficients_of_models_outcomes_and_groups(cli, wages):
    def drawn(*arguments):
        return cli.json("plot", wages, "--kind", "coefficients", *arguments)

    def assert_series(series, formula, rows):
        found = {k: [e["ci_low"], e["ci_high"]] for k, e in series["coefficients"].items()}
        assert_allclose([*found.values()], ols(formula, rows).fit().conf_int().loc[[*found]])

    data, models = pd.read_csv(wages), ["wage ~ educ", "wage ~ educ + exper"]
    plot = drawn(*models)
    assert plot["terms"] == ["educ", "exper"]
    for series, formula in zip(plot["series"], models, strict=True):
        assert_series(series, formula, data)
    hours = drawn("-y", "wage", "-y", "hours", "-x", "educ")["series"][1]
    assert hours["label"] == "hours"
    assert_series(hours, "hours ~ educ", data)
    west = drawn(models[1], "--by", "region", "--term", "exper")["series"][3]
    assert (west["label"], [*west["coefficients"]]) == ("region = west", ["exper"])
    assert_series(west, models[1], data[data.region == "west"])
    assert len(drawn("wage ~ educ + region", "--term", "region")["terms"]) == 3
    assert "--kind coefficients" in cli.refusal("plot", wages, *models, status=2)


@pytest.mark.parametrize("kind", ["scatter", "coefficients"])
def test_a_group_without_a_fit_is_named(cli, kind):
    cli.write("y,x,g\n1,1,a\n3,2,a\n2,4,a\n7,5,b\n")
    outcome = cli("plot", "d.csv", "y ~ x", "--by", "g", "--kind", kind)
    assert outcome.status == 0 and "g = b is not drawn" in outcome.err


def test_more_than_a_picture_holds_is_refused(cli):
    x, y = np.random.default_rng(3).normal(size=(2, 1_204))
    cli.write({"x": x, "y": y, "g": np.arange(1_204) // 4})
    for options in (["y ~ x", "--by", "g"], ["y ~ C(g)"], ["y ~ x", "--by=g", "--kind=coef"]):
        assert "a picture holds" in cli.refusal("plot", "d.csv", *options, status=2)


def test_a_level_that_a_group_lacks_has_no_mean(cli):
    cli.write("y,x,g\n1,p,a\n3,p,a\n6,r,a\n8,r,a\n1,q,b\n2,q,b\n4,p,b\n")
    first, _ = cli.json("plot", "d.csv", "y ~ x", "--by", "g")
    assert first["line"]["y"] == pytest.approx([2, None, 7])


def test_an_absorbed_column_has_no_curve(cli, wages):
    arguments = ["plot", wages, "wage ~ region:educ | region", "--term", "region"]
    assert "cannot tell" in cli.refusal(*arguments)
