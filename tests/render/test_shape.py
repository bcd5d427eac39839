import csv
import io
import json
import re

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from statsmodels.formula.api import ols

import olscli
from olscli.render.exporters import json as json_exporter

MODELS = ["wage ~ educ", "wage ~ educ*female + exper + exper^2 + C(year)", "wage ~ educ | year"]


@pytest.fixture(scope="module")
def models(wages):
    return olscli.compare(wages, MODELS)


def rows(result, **shape):
    text = result.export("tsv", **{"places": 3} | shape)
    return [line.split("\t") for line in text.splitlines() if "\t" in line]


def terms(result, **shape):
    return [row[0] for row in rows(result, stats="none", below="none", **shape)[2:]]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({"keep": "female,educ"}, ["female", "educ"]),
        ({"keep": ["Intercept", "exper*"]}, ["(Intercept)", "exper", "exper^2"]),
        ({"keep": ["female:EDUC", "I(exper^2)"]}, ["educ:female", "exper^2"]),
        ({"keep": "year[2020]"}, ["year[2020]"]),
        ({"keep": "C(year)", "drop": "*202*"}, ["year[2019]"]),
        ({"drop": ["year", "e*"]}, ["female", "(Intercept)"]),
    ],
)
def test_terms_are_chosen_and_ordered(models, shape, expected):
    assert terms(models, **shape) == [*expected, "year effects"]


@pytest.mark.parametrize("shape", [{}, {"drop": "year"}])
def test_dummies_count_as_effects(models, shape):
    assert ["year effects", "no", "yes", "yes"] in rows(models, **shape)


def test_a_label_reaches_every_term_of_its_column(models):
    label = {"educ": "School", "female": "Woman (=1)", "exper": "Age", "year": "Year"}
    found = terms(models, keep="*e*,year[2019]", drop="(Intercept),*202*", label=label)
    assert set(found) == {
        *("School", "Woman (=1)", "Age", "Age^2", "School × Woman (=1)"),
        *("Year: 2019", "Year effects"),
    }


def test_terms_with_one_label_share_a_row(wages):
    result = olscli.compare(wages, ["wage ~ exper", "wage ~ tenure"])
    assert terms(result, label={"exper": "Years", "tenure": "Years"}) == ["Years", "(Intercept)"]


def test_what_stands_below(models, wages):
    fit = ols("wage ~ educ", pd.read_csv(wages)).fit()
    low, high = fit.conf_int().loc["Intercept"]
    expected = {
        "se": f"({fit.bse.Intercept:.3f})",
        "t": f"({fit.tvalues.Intercept:.3f})",
        "p": f"({fit.pvalues.Intercept:.3f})",
        "ci": f"[{low:.3f}, {high:.3f}]",
    }
    for below, cell in expected.items():
        assert rows(models, keep="(Intercept)", below=below)[3][1] == cell
    assert rows(models, keep="educ", below="p", stars=True)[2:4] == [
        ["educ", f"{fit.params.educ:.3f}***", *rows(models, keep="educ", stars=True)[2][2:]],
        ["", "(<0.001)", "(<0.001)", "(<0.001)"],
    ]
    assert [row[:2] for row in rows(models, stats="aic,n,mean_y")[-3:]] == [
        ["AIC", f"{fit.aic:.3f}"],
        ["n", "600"],
        ["Mean of y", f"{fit.model.endog.mean():.3f}"],
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--keep edu", "'edu'"),
        ("--drop *", "no term to show"),
        ("--label edu=School", "'edu'"),
        ("--label educ", "TERM=TEXT"),
        ("--title A --title B", "2 titles for 1 column"),
        ("--stats r_square", "r_squared"),
        ("--stats first_stage_f", "No model here has"),
        ("--places 2 --digits 3", "not both"),
        ("--keep educ --json", "--keep"),
        ("--places 0 --format csv", "--places"),
        ("--latex-label tab:a", "--latex-label"),
        ("--latex-label a%b --format latex", "letters"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "compare"])
def test_an_option_that_cannot_be_honoured_is_refused(cli, wages, command, options, cause):
    assert cause in cli.refusal(command, wages, "wage ~ educ", *options.split(), status=2)


@pytest.mark.parametrize("command", ["fit", "fit --by female", "fit --y hours", "compare"])
@pytest.mark.parametrize(
    "option",
    [
        "--keep educ",
        "--drop educ",
        "--label educ=S",
        "--caption C",
        "--note N",
        "--places 1",
        "--below t",
        "--stats aic",
        "--stars",
    ],
)
def test_every_option_changes_every_table(cli, wages, command, option):
    plain = [*command.split(), wages, "--y", "wage", "--x", "educ", "--x", "exper"]
    assert cli.text(*plain, *option.split()) != cli.text(*plain)


def test_tidy_rows_are_chosen_and_labelled(models):
    text = models.export("csv", keep="educ", label={"educ": "a, [null]"})
    found = [(row["model"], row["term"]) for row in csv.DictReader(io.StringIO(text))]
    assert found == [(number, "a, [null]") for number in "123"]


def test_a_paper_gets_sums_of_squares_only_if_asked(wages, tmp_path):
    fit = olscli.fit(wages, "wage ~ educ")
    assert "SSR" in str(fit) and "SSR" not in fit.export("latex")
    assert "SSR" in fit.export("latex", stats="sums_of_squares")
    fit.save(tmp_path / "main.tex", caption="Wages")
    assert "\\caption{Wages}\n\\label{tab:main}" in (tmp_path / "main.tex").read_text()
    assert "\\label{t:1}" in fit.export("latex", latex_label="t:1")


def test_excel_keeps_what_places_rounds(models):
    sheet = openpyxl.load_workbook(io.BytesIO(models.export("xlsx", places=1, stars=True))).active
    educ = models.models[0].coefficients["educ"]
    assert [sheet["B3"].value, sheet["B4"].value] == pytest.approx(
        [educ.estimate, educ.std_error], rel=1e-15
    )
    assert re.sub("_.", "", sheet["B3"].number_format).startswith('0.0"***"')


def test_a_notebook_shows_a_shaped_table(models):
    shown = models.table(keep="educ", title=["A", "<B>", "C"])
    assert "&lt;B&gt;" in shown._repr_html_() and "exper" not in str(shown)


def test_value_labels_are_shown_and_json_keeps_the_codes(cli):
    data = pd.DataFrame({"y": [1.0, 2, 4, 7, 5, 3, 9, 4], "r": [1, 2] * 4, "g": [0] * 4 + [1] * 4})
    labels = {"r": {1: "coast", 2: "hills"}, "g": {0: "men", 1: "women"}}
    pyreadstat.write_dta(data, "d.dta", variable_value_labels=labels)
    model = ["d.dta", "y ~ C(r)", "--by", "g"]
    cli.text("fit", *model, "-o", "a.json")
    for arguments in (
        ["fit", *model],
        ["compare", *model],
        ["compare", "a.json", "--keep", "r[2]"],
    ):
        text = cli.text(*arguments)
        assert "r[hills]" in text and "r = coast" in text and "women" in text
    last = cli.json("fit", *model)[1]
    assert last["group"] == {"g": 1} and "r[2]" in last["coefficients"]


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "wage ~ educ + region", "by": "firm", "where": "educ > 12", "test": "educ = 0"},
        {"formula": "wage ~ educ | year", "by": ["region", "female"], "cluster": "firm"},
        {"formula": "wage ~ 1 | educ ~ exper", "by": "firm", "where": "firm > 'f10'", "vcov": True},
    ],
)
def test_many_groups_are_written_as_few_are(wages, monkeypatch, options):
    groups = olscli.fit(wages, **options)
    monkeypatch.setattr(json_exporter, "MOST_INDENTED", 0)
    monkeypatch.setattr(json_exporter, "_BATCH", 5)
    text = groups.export("json")
    assert len(text.splitlines()) == len(groups) + 2
    assert json.loads(text) == [each.to_dict() for each in groups]
    one_by_one = olscli.results.Results(groups)
    assert sorted(one_by_one.export("csv").split()) == sorted(groups.export("csv").split())
