import json
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols

import olscli

SAVED = sorted(Path(__file__).parent.parent.glob("saved/*/*.json"))


def cells(cli, *arguments):
    """The table's rows, by their labels."""
    text = cli.text("compare", *arguments, "--format", "tsv", "--digits", "4")
    rows = (line.split("\t") for line in text.splitlines())
    return {label: rest for label, *rest in rows if rest}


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


def test_each_model_can_have_its_own_rows(cli, wages):
    formulas = ["wage ~ educ", "wage ~ educ + tenure"]
    found = cli.json("compare", wages, *formulas, "--own-samples")["models"]
    for model, formula in zip(found, formulas, strict=True):
        expected = ols(formula, pd.read_csv(wages)).fit()
        assert model["n"] == expected.nobs
        assert model["mean_y"] == pytest.approx(expected.model.endog.mean())
        assert_allclose(cli.table(model)[:, 1], expected.bse)
    assert cells(cli, wages, *formulas, "--own-samples")["Rows left out"] == ["0", "10"]


def test_own_samples_from_a_pipe(program, wages):
    arguments = ["compare", "wage ~ educ", "wage ~ tenure", "--own-samples", "--json"]
    done = subprocess.run([*program, *arguments], input=wages.read_bytes(), capture_output=True)
    assert [model["n"] for model in json.loads(done.stdout)["models"]] == [600, 590]


def test_several_outcomes_share_their_rows_unless_asked(cli, wages):
    model = [wages, "--y", "wage", "--y", "tenure", "--x", "educ"]
    assert cells(cli, *model)["n"] == ["590", "590"]
    assert cells(cli, *model, "--own-samples")["n"] == ["600", "590"]


def test_a_column_for_each_group(cli, wages):
    formulas = ["wage ~ educ", "wage ~ educ + exper"]
    found = cli.json("compare", wages, *formulas, "--by", "female")["models"]
    data = pd.read_csv(wages)
    for model, (female, formula) in zip(found, product([0, 1], formulas), strict=True):
        assert model["group"] == {"female": female}
        expected = ols(formula, data[data.female == female]).fit()
        assert_allclose(cli.table(model)[:, 0], expected.params)
    assert cells(cli, wages, *formulas, "--by", "female")["female"] == ["0", "0", "1", "1"]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_earlier_releases_open_whole(cli, path):
    saved = json.loads(path.read_text("utf-8"))
    models = saved if isinstance(saved, list) else saved.get("models", [saved])
    found = cli.json("compare", path)
    assert found["models"] == models
    assert found.get("forms") == (saved.get("forms") if isinstance(saved, dict) else None)
    shown = cells(cli, path)
    assert all(term in shown for model in models for term in model.get("coefficients", {}))


@pytest.mark.parametrize(
    "options",
    [
        "wage~exper|firm|educ~tenure --cluster firm",
        "wage~exper|educ~tenure+hours",
        "wage~educ --cluster region --se cr2 --standardize --test educ=0",
        "wage~educ+I(2*educ) --by region --where educ>16",
    ],
)
def test_a_saved_fit_comes_back_as_it_was(cli, wages, options):
    cli.text("fit", wages, *options.split(), "-o", "a.json")
    saved = json.loads(Path("a.json").read_text("utf-8"))
    assert cli.json("compare", "a.json")["models"] == (saved if "--by" in options else [saved])
    assert "educ" in cells(cli, "a.json")


def test_a_row_says_how_columns_differ(cli, wages):
    cli.text("fit", wages, "wage ~ educ + region", "--robust", "-o", "a.json")
    options = ["--cluster", "firm", "--weights", "hours", "--where", "educ > 9"]
    cli.text("fit", wages, "wage ~ educ + region", *options, "--ref", "region=west", "-o", "b.json")
    cli.text("fit", wages, "wage ~ 1 | educ ~ exper", "-o", "c.json")
    shown = cells(cli, "a.json", "b.json", "c.json")
    assert shown["Standard errors"] == ["robust (HC1)", "clustered by firm", "classical"]
    assert shown["firm clusters"] == ["", "40", ""]
    assert shown["Weights"] == ["none", "hours", "none"]
    assert shown["Sample"] == ["all", "educ > 9", "all"]
    assert shown["Estimator"] == ["OLS", "OLS", "2SLS"]
    assert shown["region reference"] == ["east", "west", ""]
    first_stage = ols("educ ~ exper", pd.read_csv(wages)).fit().fvalue
    assert shown["First-stage F (educ)"] == ["", "", f"{first_stage:.4g}"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"schema_version": 2, "anything": 1}', "newer olscli"),
        ('{"schema_version": 1, "notes": [], "rows": 3}', "not a saved fit"),
        ('{"schema_version": 1, "models": 3}', "not a saved fit"),
        ('{"schema_version": 1, "models": []}', "no whole fit"),
        ('{"schema_version": 1, "y": "wa', "not whole"),
        ('[{"y": 1, "x": 2}]', "give each with -f"),
        ("y,x\n1,2\n", "give each with -f"),
        ("", "not a saved fit"),
    ],
)
def test_what_is_not_a_fit_is_refused(cli, content, cause):
    assert cause in cli.refusal("compare", cli.write(content, "a.json"))


def test_a_saved_fit_takes_no_model_options(cli):
    assert "--robust" in cli.refusal("compare", SAVED[0], "--robust", status=2)


def test_json_data_is_still_data(cli):
    cli.write(
        json.dumps([{"y": y, "x": x} for y, x in [(280, 12), (320, 14), (390, 16)]]), "d.json"
    )
    assert cells(cli, "d.json", "y ~ x")["x"] == ["27.50"]


def test_a_term_has_one_row_however_it_is_spelt(cli, wages):
    formulas = ["wage ~ educ:region + exper^2", "wage ~ region:EDUC + I(Exper ** 2)"]
    for name, formula in zip("ab", formulas, strict=True):
        cli.text("fit", wages, formula, "-o", f"{name}.json")
    for shown in (cells(cli, wages, *formulas), cells(cli, "a.json", "b.json")):
        assert all(first == second for first, second in list(shown.values())[1:])
        assert "exper^2" in shown and "educ:region[west]" in shown


def test_columns_that_differ_only_by_capitals_stay_apart(cli):
    cli.write("y,a,A\n1,2,9\n3,3,4\n4,7,5\n9,8,1\n")
    shown = cells(cli, "d.csv", "y ~ a", "y ~ A")
    assert shown["a"][1] == shown["A"][0] == ""


def test_results_in_python_can_be_compared(wages):
    fits = [olscli.fit(wages, "wage ~ educ"), olscli.fit(wages, "wage ~ educ", by="female")]
    assert [model.n for model in olscli.compare(fits).models] == [600, 315, 285]


def test_a_row_tells_data_apart(cli):
    for name, ys in (("a", [1, 2, 4]), ("b", [2, 1, 5]), ("c", [1, 2, 4, 4])):
        cli.text("fit", cli.write({"y": ys, "x": range(len(ys))}), "y ~ x", "-o", f"{name}.json")
    cli.text("fit", "d.csv", "y ~ 1", "--where", "x > 0", "-o", "d.json")
    shown = cells(cli, "a.json", "b.json", "c.json", "d.json", "--label", "set 2=Later")
    assert shown["Data"] == ["set 1", "Later", "set 3", "set 3"]
    assert "Data" not in cells(cli, "c.json", "d.json")


def test_a_note_says_which_columns_it_is_about(cli, panel):
    (note,) = cli.json("compare", panel, "y ~ a", "y ~ a + I(2*a)", "y ~ b")["notes"]
    assert note["message"].startswith("In (2): I(2*a) was dropped")
