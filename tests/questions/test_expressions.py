import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import olscli
from olscli.formula.calculus import derivative
from olscli.formula.syntax import column, parse
from olscli.questions.evaluation import evaluate

DATA = Path(__file__).parent.parent / "reference/answers.csv"
R = json.loads(DATA.with_suffix(".json").read_text())
FRAME = pl.read_csv(DATA)
MODEL = "y ~ a*d + a^2 + log(b)"


@pytest.mark.parametrize("errors", R["delta"])
def test_estimates_match_car(cli, errors):
    expected = R["delta"][errors]
    fit = cli.json("fit", DATA, MODEL, *errors.split(), *(f"--estimate={t}" for t in expected))
    assert {e["expression"]: [e["estimate"], e["std_error"]] for e in fit["estimates"]} == {
        text: pytest.approx(pair, rel=1e-9) for text, pair in expected.items()
    }


@pytest.mark.parametrize(
    ("text", "same"),
    [("a > 0.5", "a > 0.5"), ("a < 0.5", "a < 0.5"), ("1 < 2*a", "a > 0.5"), ("-a>-.5", "a < 0.5")],
)
def test_one_sided_tests_match_r(text, same):
    (found,) = olscli.fit(FRAME, MODEL, test=text).tests
    assert found.p == pytest.approx(R["one_sided"][same])
    assert found.t**2 == pytest.approx(found.f)


@pytest.mark.parametrize(
    "options",
    [
        {"cluster": "firm", "se": "cr2"},
        {"cluster": "firm", "se": "cr3", "by": "region"},
        {"cluster": ["firm", "w"]},
        {"se": "hac"},
        {"endog": "e", "instrument": "z", "robust": True},
    ],
    ids=str,
)
def test_a_sum_is_a_coefficient_of_the_same_model_rearranged(options):
    found = olscli.fit(FRAME, "y ~ a*d", estimate="a + a:d", test="a + a:d = 0", **options)
    other = olscli.fit(FRAME, "y ~ a*I(1 - d)", **options)
    pairs = zip(found, other, strict=True) if "by" in options else [(found, other)]
    for fit, rearranged in pairs:
        (estimate,), (test,), expected = fit.estimates, fit.tests, rearranged.coefficients["a"]
        assert (estimate.ci_low, estimate.p, test.p) == pytest.approx(
            (expected.ci_low, expected.p, expected.p)
        )


AWKWARD = FRAME.rename({"b": "sale price", "z": "2", "e": "3", "w": "a-d"}).with_columns(
    pl.col("region").replace({"west": "New York, NY", "north": "a=b:c"})
)
TERMS = ["a*d", "I(A^2)", "log(`sale price`):d", "`2`", "`3`", "`a-d`", "region*a", "lag(a, 2)"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("d:a", "a:d"),
        ("`D : A`", "a:d"),
        ("a^2", "I(A^2)"),
        ("I(a**2.0)", "I(A^2)"),
        ("lag(a,2)", "lag(a, 2)"),
        ("log(sale price):d", "log(sale price):d"),
        ("d:log(`sale price`)", "log(sale price):d"),
        ("2", "2"),
        ("`3`", "3"),
        ("a-d", "a-d"),
        ("region[New York, NY]", "region[New York, NY]"),
        ("C(REGION)[new york, ny]", "region[New York, NY]"),
        ("a:region[a=b:c]", "region[a=b:c]:a"),
        ("intercept", "(Intercept)"),
        ("(Intercept)", "(Intercept)"),
    ],
)
def test_every_option_finds_a_term_by_any_spelling(cli, text, name):
    model = ["fit", cli.write(AWKWARD), f"y ~ {' + '.join(TERMS)}", "--time", "row()"]
    model += ["--ref", "region=east"]
    fit = cli.json(*model, "--estimate", f"{text} * 10", "--test", f"{text} = 0")
    own = fit["coefficients"][name]
    assert fit["estimates"][0]["estimate"] == pytest.approx(10 * own["estimate"])
    assert fit["tests"][0]["p"] == pytest.approx(own["p"])
    field = f"`{text}`.p" if text == "2" else f"{text}.p"
    within = f"-{field} > -{own['p'] * 1.001} and {field} > {own['p'] * 0.999}"
    got = cli.text(*model, "--get", text, "--get", f"{text}.p", "--assert", within)
    assert list(map(float, got.split("\t"))) == [own["estimate"], own["p"]]


def test_beside_backticks_a_number_is_a_number():
    fit = olscli.fit(AWKWARD, "y ~ `2` + `3`", test=["`2` = 3", "2 = 3", "`2` = `3`"])
    two = fit.coefficients["2"]
    assert fit.tests[0].f == pytest.approx(((two.estimate - 3) / two.std_error) ** 2)
    assert fit.tests[1].f == fit.tests[2].f != fit.tests[0].f


def test_arithmetic_is_on_coefficients_where_the_model_has_them():
    fit = olscli.fit(FRAME, "y ~ a + b + I(a/b) + I(z/w)", estimate=["a/b", "I(a/b)", "z/w", "b^2"])
    _, a, b, ratio, other = (each.estimate for each in fit.coefficients.values())
    assert [e.estimate for e in fit.estimates] == pytest.approx([a / b, ratio, other, b * b])


def test_a_category_stands_for_its_dummies_in_an_interaction():
    texts = ["region:a", "a:region[north] = 0 and a:region[west] = 0"]
    whole, spelt = olscli.fit(FRAME, "y ~ a*region", test=texts).tests
    full, less = (olscli.fit(FRAME, f"y ~ a {op} region") for op in "*+")
    expected = (less.ssr_residual / full.ssr_residual - 1) * full.df_residual / 2
    assert (whole.f, spelt.f, whole.df) == pytest.approx((expected, expected, 2))


def test_what_is_undefined_has_no_number():
    frame = FRAME.with_columns(b=pl.when(pl.col("d") == 1).then(1.0).otherwise("b"))
    texts = ["a + 0*b", "log(-abs(a))", "a"]
    fits = olscli.fit(frame, "y ~ a + b", by="d", estimate=texts, test="b > 0")
    assert [[math.isnan(e.estimate) for e in fit.estimates] for fit in fits] == [
        [False, True, False],
        [True, True, False],
    ]
    assert "No estimate for 'log(-abs(a))'" in fits[0].notes[-1].message
    assert [math.isnan(fit.tests[0].p) for fit in fits] == [False, True]


def test_a_dummy_for_one_cluster_has_no_error_in_an_expression():
    fit = olscli.fit(FRAME, "y ~ a + I(firm == 3)", cluster="firm", estimate="exp(I(firm == 3))")
    assert fit.estimates[0].estimate > 0
    assert math.isnan(fit.estimates[0].std_error)


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("--test", "a <= 1", "write 'a > 1'"),
        ("--test", "a > 0, d > 0", "one restriction"),
        ("--test", "0 < a < 1", "one restriction"),
        ("--test", "region > 0", "one restriction"),
        ("--test", "a*d = 1", "--estimate"),
        ("--test", "a =", "Cannot read"),
        ("--test", "", "Cannot read"),
        ("--test", "a = 'x'", "text"),
        ("--test", "1 = 1", "no coefficient"),
        ("--test", "region[east]", "reference"),
        ("--test", "region[mars]", "no term 'region[mars]'"),
        ("--estimate", "a:d", "no term 'a:d'"),
        ("--estimate", "region", "'region[north]', 'region[west]'"),
        ("--estimate", "a = d", "use --test"),
        ("--estimate", "2 + 2", "no coefficient"),
    ],
)
def test_refusals(cli, option, text, words):
    outcome = cli("fit", DATA, "y ~ a + d + region", option, text)
    assert outcome.status in (1, 2)
    assert words in outcome.err


SHAPES = ["({}) + ({})", "({}) * ({})", "({}) / ({})", "({})^({})", "min({}, {}, 3)", "max({}, {})"]
SHAPES += [f"{f}({{}})" for f in ("log1p", "sqrt", "asinh", "abs")]
SHAPES += ["exp(-({}))", "log2(1 + {})", "log10(1 + {})", "if(b > 1, {}, {})", "abs(1/9 - ({}))"]
POSITIVE = st.recursive(
    st.sampled_from(["a", "b", "1.5"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=6,
)


@given(POSITIVE)
def test_derivatives_match_differences(text):
    values = {"a": pl.Series([0.7 - 1e-6, 0.7, 0.7 + 1e-6]), "b": pl.Series([1.3] * 3)}
    node = parse(f"a + {text}")
    low, _, high = evaluate(node, lambda part: values.get(part.value))
    slope = evaluate(derivative(node, column("a")), lambda part: values.get(part.value))
    assert np.median(slope.to_numpy()) == pytest.approx((high - low) / 2e-6, rel=1e-5, abs=1e-6)
