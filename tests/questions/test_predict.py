import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols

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
