import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols

import olscli

KEYS = ["prediction", "ci_low", "ci_high", "pi_low", "pi_high"]


def test_matches_predict_lm(cli, panel, r):
    found = cli.json(
        "predict", panel, "-f", "y ~ a + b + d", "--at", "a=10,b=2,d=0", "--at", "d=1, A=16, b=7"
    )
    assert_allclose([[p[key] for key in KEYS] for p in found["predictions"]], r["predict"])
    assert not found["notes"]


def test_a_logged_y_is_smeared(cli, wages):
    fit = ols("np.log(wage) ~ educ + I(educ**2) + region", pd.read_csv(wages)).fit()
    median = np.exp(fit.predict(pd.DataFrame({"educ": [30], "region": ["west"]}))[0])
    found = cli.json(
        "predict", wages, "-f", "log(wage) ~ educ + educ^2 + region", "--at", "educ=30,region=west"
    )
    (point,) = found["predictions"]
    assert [point["median"], point["prediction"]] == pytest.approx(
        [median, median * np.exp(fit.resid).mean()]
    )
    assert [note["code"] for note in found["notes"]] == ["extrapolation"]


def test_rows_come_back_unaltered_and_in_order(cli, small_batches):
    rows = [f'{i:05};"a;{i}";{i % 7},50;{"NA" if i % 100 == 3 else i % 11}' for i in range(1500)]
    lines = cli.text(
        "predict", cli.write("id;note;y;x\n" + "\n".join(rows)), "--y", "y", "--x", "x"
    ).splitlines()
    assert lines[0] == "id;note;y;x;fitted;residual"
    assert [line.rsplit(";", 2)[0] for line in lines[1:]] == rows
    assert lines[4].endswith("NA;;")
    assert sum(float(cell.replace(",", ".")) for cell in lines[1].split(";")[-2:]) == pytest.approx(
        0.5
    )


@pytest.mark.parametrize("formula", ["y ~ a + C(firm) + C(year)", "y ~ a | firm + year"])
def test_fitted_values_include_the_effects(cli, any_batches, panel, formula):
    cli.text("predict", panel, "-f", formula, "--where", "firm <= 20", "-o", "out.parquet")
    out = pl.read_parquet("out.parquet")
    used = out.drop_nulls("fitted")
    assert (len(out), out.schema["y"], out.schema["firm"]) == (240, pl.Float64, pl.Int64)
    expected = ols("y ~ a + C(firm) + C(year)", pd.DataFrame(used.to_dict())).fit()
    assert len(used) == 232
    assert_allclose(used["fitted"], expected.fittedvalues, rtol=1e-8)


def test_new_data(cli, panel, r):
    cli.write("d,b,a,fitted\n0,2,10,u\n1,7,16,v\n1,,3,w\n", "new.csv")
    out = pl.read_csv(
        io.StringIO(
            cli.text("predict", panel, "-f", "y ~ a + b + d", "--new", "new.csv", "--intervals")
        )
    )
    assert_allclose(out.select("fitted_2", *KEYS[1:])[:2], r["predict"])
    assert out.row(2) == (1, None, 3, "w", *[None] * 5)


def test_an_unseen_category_is_named(cli, panel):
    arguments = ["predict", panel, "-f", "y ~ region", "--new", cli.write("region\neast\nmars\n")]
    assert "line 3: the model never saw 'mars'" in cli.refusal(*arguments)
    assert [row["fitted"] is None for row in cli.json(*arguments, "--skip-unseen")] == [False, True]
    assert "'mars'" in cli.refusal(*arguments[:4], "--at", "region=mars")


def test_every_x_needs_a_value(cli, panel):
    assert "'b'" in cli.refusal("predict", panel, "-f", "y ~ a + b", "--at", "a=1", status=2)


def test_parquet_output_loses_nothing(cli, small_batches):
    rows = [f"{i % 5},{i},{i:05},{'x' if i == 1400 else '1.50'},{10**19 + i}" for i in range(1500)]
    cli.write("y,n,code,late,long\n" + "\n".join(rows))
    cli.text("predict", "d.csv", "--y", "y", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").row(1)[:5] == (1, 1, "00001", "1.50", str(10**19 + 1))


TIED = "age,years,y\n20,2,5\n25,7,9\n30,12,15\n35,17,19\n40,22,26\n"
CELLS = "a,b,y\np,u,1\np,u,2\np,v,4\np,v,6\nq,v,9\nq,v,12\n"
ISLANDS = "i,j,x,y\n1,a,1,3\n1,a,2,5\n1,a,3,7\n2,b,1,12\n2,b,2,14\n2,b,4,18\n"


@pytest.mark.parametrize(
    ("text", "formulas", "known", "value", "unknown"),
    [
        (TIED, ["age + years", "years + age"], "age=40,years=22", 25.2, "age=40,years=2"),
        (CELLS, ["a*b", "b*a", "a:b", "0 + b:a"], "a=q,b=v", 10.5, "a=q,b=u"),
        (ISLANDS, ["x | i + j", "x | j + i", "x + j | i"], "x=3,i=2,j=b", 16, "x=3,i=2,j=a"),
    ],
)
def test_what_the_data_cannot_tell_has_no_prediction(cli, text, formulas, known, value, unknown):
    points = [dict(pair.split("=") for pair in at.split(",")) for at in (known, unknown)]
    cli.write(pl.DataFrame(points), "new.csv")
    for formula in formulas:
        arguments = ["predict", cli.write(text), f"y ~ {formula}"]
        (found,) = cli.json(*arguments, "--at", known)["predictions"]
        assert found["prediction"] == pytest.approx(value)
        assert "cannot tell" in cli.refusal(*arguments, "--at", unknown)
        rows = cli(*arguments, "--new", "new.csv")
        assert pl.read_csv(io.StringIO(rows.out))["fitted"].to_list() == [
            pytest.approx(value),
            None,
        ]
        assert "Left 1 row empty, the first at new.csv, line 3" in rows.err


@pytest.mark.parametrize("kind", ["nonrobust", "HC1"])
def test_intervals_with_dummies(cli, any_batches, wages, kind):
    fit = ols("wage ~ educ*region + C(firm)", pd.read_csv(wages)).fit(cov_type=kind, use_t=True)
    robust = ["--robust"] * (kind == "HC1")
    rows = cli.json("predict", wages, "wage ~ educ*region + C(firm)", "--intervals", *robust)
    assert_allclose([[r["ci_low"], r["ci_high"]] for r in rows], fit.get_prediction().conf_int())


def test_lags_and_pairs_of_levels(cli):
    times = np.tile(np.arange(6), 4)
    frame = pl.DataFrame({"u": np.arange(24) // 6, "t": times, "x": np.arange(24) ** 2 % 11})
    frame = frame.with_columns(half=pl.col("t") % 2, before=pl.col("x").shift(2).over("u"))
    frame = frame.with_columns(y=3 * pl.col("before") + 10 * pl.col("u") * pl.col("half"))
    frame = frame.sample(fraction=1, shuffle=True, seed=1)
    arguments = ["predict", cli.write(frame), "y ~ lag(x, 2) | u^half", "--unit=u", "--time=t"]
    for more in ([], ["--new", cli.write(frame.drop("y"), "new.csv")]):
        fitted = [row["fitted"] for row in cli.json(*arguments, *more)]
        assert_allclose(np.array(fitted, float), frame["y"].to_numpy(), atol=1e-9)
    (found,) = cli.json(*arguments, "--at", "u=2,lag(x,2)=5,half=1")["predictions"]
    assert found["prediction"] == pytest.approx(35)


def test_a_relation_is_held_to_the_size_of_the_point():
    a, y = np.array([2, 3, 5, 8, 9]) * 10**7, np.array([1.0, 4, 3, 9, 8])
    data = {"a": a, "b": a + 5, "y": y}
    far = olscli.predict(data, "y ~ a + b", at="a=1e19,b=1e19").predictions[0].prediction
    assert far == pytest.approx(np.polyval(np.polyfit(a, y, 1), 1e19))
    with pytest.raises(olscli.DataError, match="break that pattern"):
        olscli.predict(data, "y ~ a + b", at="a=30000000,b=30000015")


@pytest.mark.parametrize("seed", range(8))
def test_weights_do_not_loosen_what_effects_absorb(seed):
    y, x, w = np.random.default_rng(seed).lognormal(size=(3, 60))
    data = {"y": y, "x": x, "w": w, "g": np.arange(60) % 6, "size": np.arange(60) % 6 * 2}
    with pytest.raises(olscli.DataError, match="break that pattern"):
        olscli.predict(data, "y ~ x + size | g", weights="w", at="x=1,g=1,size=2.001")
