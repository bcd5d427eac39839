import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols


def test_models_share_their_sample(cli, panel):
    short, long = cli.json("compare", panel, "-f", "y ~ a", "-f", "y ~ a + b | firm")["models"]
    rows = pl.read_csv(panel, null_values="NA").drop_nulls().filter(pl.len().over("firm") > 1)
    assert short["n"] == long["n"] == len(rows)
    assert_allclose(cli.table(short)[:, 0], ols("y ~ a", pd.DataFrame(rows.to_dict())).fit().params)


def test_forms_are_judged_on_the_scale_of_y(cli, wages):
    data = pd.read_csv(wages)
    fit, wage = ols("np.log(wage) ~ np.log(educ)", data).fit(), np.array(data["wage"])
    errors = wage - np.exp(fit.fittedvalues) * np.exp(fit.resid).mean()
    found = cli.json("compare", wages, "--y", "wage", "--x", "educ", "--forms")
    assert found["forms"][3] == {
        "form": "log-log",
        "r_squared_y": pytest.approx(1 - (errors**2).mean() / wage.var()),
        "rmse_y": pytest.approx((errors**2).mean() ** 0.5),
    }
    assert found["forms"][0]["r_squared_y"] == pytest.approx(found["models"][0]["r_squared"])


def test_the_journal_table(cli):
    cli.write("y,x\n280,12\n320,14\n390,16\n")
    lines = cli.text(
        "compare", "d.csv", "-f", "y ~ x", "-f", "y ~ 1", "--stars", "--format", "markdown"
    ).splitlines()
    assert lines[3:6] == [
        "| x | 27.50\\* |  |",
        "|  | (4.330) |  |",
        "| (Intercept) | -55.00 | 330.0\\*\\*\\* |",
    ]
