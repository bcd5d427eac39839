"""What is typed is fitted as it was meant, or refused with the way to write it."""

import numpy as np
import pytest

import olscli

ROWS = {
    "y": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
    "a": [2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5],
    "b": [1, 4, 1, 4, 2, 1, 3, 5, 6, 2, 3, 7],
    "g": [1, 2, 3] * 4,
    "t": range(12),
    "day": [f"2024-01-{day:02}" for day in range(1, 13)],
    "code": [20240100 + day for day in range(1, 13)],
}


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("y ~ a + b > 2", "I(a + b > 2)"),
        ("y ~ a > 2 + b", "a + I(b > 0)"),
        ("y ~ a * b == 2", "two meanings"),
        ("y ~ a*b/10", "a*I(b/10)"),
        ("y ~ g*a*a", "a^2"),
        ("y ~ a:g:A", "^2"),
        ("y ~ a | g/b", "I(g/b)"),
        ("y ~ a | g - b", "a^b"),
        ("y ~ L(1/3).a", "lag(a, 1:3)"),
        ("y ~ i(g, 2)", "C(g), with --ref g=2"),
        ("y ~ i(g, a, ref = 2)", "C(g):a, and choose a reference with --ref g=2"),
        ("y ~ relevel(factor(g), ref = 2)", "C(g), with --ref g=2"),
        ("y ~ poly(a, 2):b", "(a + a^2)"),
        ("y ~ poly(a + b, degree = 2)", "(I(a + b) + I(a + b)^2)"),
        ("y ~ log(a, 3)", "I(log(a) / log(3))"),
        ("y ~ sunab(g, t)", "olscli did"),
    ],
)
def test_formulas_get_advice(cli, typed, advice):
    assert advice in cli.refusal("fit", cli.write(ROWS), typed, status=2)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("-y y -x a b", "-x a -x b"),
        ("-y y -x a --absorb g t", "--absorb g --absorb t"),
        ("y~a --cluster=g t", "--cluster g --cluster t"),
        ("y~a --vcov HC1", "--se hc1"),
        ("y~a --vcov=HC3", "--se hc3"),
        ("y~a --vce robust", "--se robust"),
        ("y~a --vcov cluster", "--cluster COL"),
        ("y a b", "'y ~ a + b'"),
        ("y~lag(a) --time t --unit g,b", "--unit 'g^b'"),
        ("y~lag(a) --time g^t", "year*100 + month"),
        ("y~lag(a) --time g,t", "year*100 + month"),
        ("y~lag(a) --time t --unit T", "two different"),
        ("lag(y,0:2)~a --time t", "several terms"),
        ("y~a --time t --where lag(a,0:1)>0", "several terms"),
        ("y~a --where day>01/05/2024", "in quotes"),
        ("y~a --where b!=NA", "missing(COL)"),
    ],
)
def test_commands_get_advice(cli, words, advice):
    outcome = cli("fit", cli.write(ROWS), *words.split())
    assert outcome.status in (1, 2) and advice in outcome.err


@pytest.mark.parametrize(
    "where",
    ["day >= 2024-01-05", "code >= 2024-01-05", 'code >= "2024-01-05"', "!(t %in% c(0, 1, 2, 3))"],
)
def test_conditions(cli, where):
    found = cli.table(cli.fit(ROWS, "-f", "y ~ a", "--where", where))[::-1, 0]
    assert found == pytest.approx(np.polyfit(ROWS["a"][4:], ROWS["y"][4:], 1))


@pytest.mark.parametrize("term", ["(a + b) > 8", "I(a + b > 8)", "a - 8 > -b"])
def test_brackets_settle_the_meaning(cli, term):
    x = np.add(ROWS["a"], ROWS["b"]) > 8
    found = cli.table(cli.fit(ROWS, "-f", f"y ~ {term}"))[::-1, 0]
    assert found == pytest.approx(np.polyfit(x, ROWS["y"], 1))


@pytest.mark.parametrize(
    ("term", "ref", "rows"),
    [
        ("factor(g)", "factor(g)=2", [1, 4, 7, 10]),
        ("C(g)", 'G="2"', [1, 4, 7, 10]),
        ("C(g == 2)", "g==2=true", [1, 4, 7, 10]),
        ("lag(C(g)) --time t", "lag(g)=2", [2, 5, 8, 11]),
    ],
)
def test_the_intercept_is_the_mean_of_the_reference(cli, term, ref, rows):
    term, *time = term.split(" --time ")
    fit = cli.fit(ROWS, "-f", f"y ~ {term}", "--ref", ref, *(f"--time={t}" for t in time))
    assert cli.table(fit)[0, 0] == pytest.approx(np.take(ROWS["y"], rows).mean())


def test_time_may_serve_only_one_of_several_models(cli):
    models = ["y ~ a", "y ~ lag(a)", "--time", "t", "--own-samples"]
    assert [fit["n"] for fit in cli.json("compare", cli.write(ROWS), *models)["models"]] == [12, 11]


def test_python_takes_a_pair_for_a_range(cli):
    assert olscli.fit(cli.write(ROWS), "y ~ a", lines=(5, None)).n == 9


def test_the_lag_of_a_coded_date_is_in_days(cli):
    rows = {"y": [0, 1, 2, 3, 4], "code": [20231230, 20231231, 20240101, 20240102, 20240103]}
    assert cli.table(cli.fit(rows, "-f", "y ~ lag(code)", "--time=code"))[1, 0] == pytest.approx(1)


def test_an_event_study_of_a_text_group_keeps_its_sign(cli):
    """The treated gain 2 in the last period."""
    rows = {"u": np.repeat(range(4), 3), "t": [1, 2, 3] * 4, "on": ["no"] * 6 + ["yes"] * 6}
    rows["y"] = [1, 2, 3, 2, 3, 4, 5, 6, 9, 0, 1, 4]
    found = cli.fit(rows, "-f", "y ~ on:C(t) | u + t", "--ref", "t=2")["coefficients"]
    assert {name: c["estimate"] for name, c in found.items()} == pytest.approx(
        {"on[yes]:t[1]": 0, "on[yes]:t[3]": 2}
    )


def test_an_x_may_be_repeated_among_the_instruments(cli):
    x, z = (np.c_[np.ones(12), ROWS["a"], ROWS[last]] for last in "bt")
    found = cli.table(cli.fit(ROWS, "-f", "y ~ a | b ~ a + t"))[:, 0]
    assert found == pytest.approx(np.linalg.solve(z.T @ x, z.T @ ROWS["y"]))
    assert "0 instruments" in cli("fit", "d.csv", "y ~ a | b ~ a").err
