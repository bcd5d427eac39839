import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import olscli
from olscli.estimation.estimate import fit_one
from olscli.questions.averages import Averages, Setting
from olscli.spec import Data, Spec

DATA = Path(__file__).parent.parent / "reference/answers.csv"
R = json.loads(DATA.with_suffix(".json").read_text())
FRAME = pl.read_csv(DATA)
A, B, D, Y = (FRAME[name].to_numpy() for name in "abdy")


def table(result):
    return {m["term"]: [m["estimate"], m["std_error"]] for m in result["margins"]}


def estimates(data, formula, **options):
    return {m.term: m.estimate for m in olscli.margins(data, formula, **options).margins}


def least_squares(*columns, y=Y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), *columns]), y)[0]


@pytest.mark.parametrize("case", R["margins"], ids=lambda case: " ".join(case["arguments"]))
def test_margins_match_marginaleffects(cli, any_batches, case):
    found = table(cli.json("margins", DATA, *case["arguments"]))
    assert found.keys() == case["margins"].keys()
    for term, (estimate, error) in case["margins"].items():
        assert found[term][0] == pytest.approx(estimate, rel=1e-6)
        assert found[term][1] == pytest.approx(error, rel=1e-6)


@pytest.mark.parametrize(
    "options", ["", "--weights w --se hc2", "--absorb firm", "--cluster firm --se cr2", "--at d=1"]
)
def test_by_equals_where(cli, options):
    model = ["margins", DATA, "y ~ a*d + log(b)*C(w)", *options.split()]
    groups = cli.json(*model, "--by", "region")
    assert len(groups) == 3
    for group in groups:
        alone = table(cli.json(*model, "--where", f"region == '{group['group']['region']}'"))
        assert table(group) == {term: pytest.approx(pair) for term, pair in alone.items()}


def test_a_group_has_only_its_own_levels_and_reference(cli):
    condition = "not (d == 1 and region == 'east')"
    groups = cli.json("margins", DATA, "y ~ a*region", "--by", "d", "--where", condition)
    assert [[(m["term"], m.get("reference")) for m in g["margins"][1:]] for g in groups] == [
        [("region[north]", "east"), ("region[west]", "east")],
        [("region[west]", "north")],
    ]


@pytest.mark.parametrize("errors", [["--se", "cr2", "--cluster", "firm"], ["--se", "hac"]])
def test_a_plain_terms_margin_is_its_coefficient(cli, errors):
    model = [DATA, "y ~ a + d + region", "--ref", "region=west", *errors]
    coefficients = cli.json("fit", *model)["coefficients"]
    margins = cli.json("margins", *model)["margins"]
    assert [m["term"] for m in margins] == ["a", "d", "region[east]", "region[north]"]
    for m in margins:
        assert {key: m[key] for key in coefficients[m["term"]]} == pytest.approx(
            coefficients[m["term"]]
        )


@given(st.floats(1, 9), st.sampled_from(["a", "A", "`a`"]))
def test_the_slope_of_a_cubic_at_a_point(at, name):
    _, one, two, three = least_squares(A, A**2, A**3)
    found = estimates(FRAME, "y ~ a + I(a*a) + a^3", at=f"{name}={at}")
    assert found == {"a": pytest.approx(one + 2 * two * at + 3 * three * at**2, abs=1e-9)}


def test_a_step_has_its_own_effect_and_follows_its_column():
    _, slope, jump, bend = least_squares(A, A > 5, A * (A > 5))
    model = "y ~ a*I(a > 5)"
    assert estimates(FRAME, model) == pytest.approx(
        {"a": slope + bend * (A > 5).mean(), "I(a > 5)": jump + bend * A.mean()}
    )
    assert estimates(FRAME, model, at="a=6") == pytest.approx(
        {"a": slope + bend, "I(a > 5)": jump + bend * 6}
    )
    with pytest.raises(olscli.UsageError, match=r"that of 'I\(a > 5\)'"):
        olscli.margins(FRAME, "y ~ I(a > 5)", term="a")


def test_a_kink_takes_the_mean_of_its_slopes():
    w = FRAME["w"].to_numpy()
    _, slope, bend = least_squares(w, np.maximum(w - 2, 0))
    share = (w > 2).mean() + (w == 2).mean() / 2
    assert estimates(FRAME, "y ~ w + max(w - 2, 0)") == pytest.approx({"w": slope + bend * share})


def test_filling_in_a_missing_value_loses_no_row():
    known = A < 8
    frame = FRAME.with_columns(a=pl.when(pl.col("a") < 8).then("a"))
    found = olscli.margins(frame, "y ~ if(missing(a), 0, a^2) + missing(a)", term="a")
    square = least_squares(known * A**2, ~known)[1]
    assert found.n == len(A)
    assert found.margins[0].estimate == pytest.approx(2 * square * (known * A).mean())


def test_a_lag_is_a_variable_of_its_own():
    _, now, before = least_squares(B[1:], np.log(B[:-1]), y=Y[1:])
    assert estimates(FRAME, "y ~ b + lag(log(b))", time="row()") == pytest.approx(
        {"b": now, "lag(b)": before * (1 / B[:-1]).mean()}
    )


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_square_made_beforehand_is_a_column_of_its_own_with_a_note(scale):
    _, one, two = least_squares(A, A**2)
    found = olscli.margins(FRAME.with_columns(asq=scale * A**2), "y ~ a + asq")
    assert [m.estimate for m in found.margins] == pytest.approx([one, two / scale])
    assert "use a^2 in its place" in found.notes[0].message


ONE_ROW = np.arange(len(A)) == 77


@pytest.mark.parametrize(
    ("a", "other"),
    [(A, A**2 + ONE_ROW), (A + 1e9, B + 1e9), (A + 1e7 * ONE_ROW, B + 1e7 * ONE_ROW)],
)
def test_a_column_that_only_looks_like_a_square_is_left_alone(a, other):
    found = olscli.margins({"y": Y, "a": a, "other": other}, "y ~ a + other")
    assert "square" not in [note.code for note in found.notes]


def test_frequencies_enter_the_mean_and_weights_do_not():
    w = FRAME["w"].to_numpy()
    two, one, _ = np.polyfit(A, Y, 2, w=np.sqrt(w * B))
    assert estimates(FRAME, "y ~ a + a^2", weights="b", frequency="w") == pytest.approx(
        {"a": one + 2 * two * np.average(A, weights=w)}
    )


def test_the_table_names_its_point_and_references():
    text = " ".join(str(olscli.margins(FRAME, "y ~ a*region", at="a=3")).split())
    assert "at a = 3" in text
    assert "Changes are from region = east" in text


@pytest.mark.parametrize(
    ("model", "options", "known"),
    [
        ("y ~ b + a + I(2*a)", {}, ["b", "a"]),
        ("y ~ b + a + twice", {}, ["b"]),
        ("y ~ b + twice + a", {}, ["b"]),
        ("y ~ b + d*region", {"where": "d == 0 or region != 'west'"}, ["b", "region[north]"]),
        ("y ~ b + d*region", {"where": "d == 0 or region != 'east'"}, ["b"]),
        ("y ~ a*large | firm", {}, ["a"]),
        ("y ~ a:region | region", {}, ["a"]),
        ("y ~ a:large | w + firm", {}, ["a"]),
        ("y ~ a:large | w", {}, ["a", "large"]),
        ("y ~ b + C(w):large | firm", {"ref": "w=2", "term": "b,large"}, ["b"]),
        ("y ~ b + sqrt(w - 1)", {}, ["b"]),
        ("y ~ z + log(a + b)", {"at": "a=-1"}, ["z"]),
    ],
)
def test_what_the_data_cannot_identify_has_no_number(model, options, known):
    frame = FRAME.with_columns(twice=2 * A, large=(pl.col("firm") > 7).cast(int))
    found = olscli.margins(frame, model, **options)
    assert [m.term for m in found.margins if not np.isnan(m.estimate)] == known
    assert ("unidentified" in [n.code for n in found.notes]) == (len(known) < len(found.margins))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--term", "a^2"], 2, "'a', 'region'"),
        (["--term", "region[east]"], 2, "--term region"),
        (["--at", "z=1"], 2, "'z' is not one of"),
        (["--at", "a"], 2, "pairs such as"),
        (["--at", "a=old"], 2, "needs a number"),
        (["--at", "a=inf"], 1, "infinite or undefined"),
        (["--at", "a="], 2, "needs a"),
        (["--at", "a=1,A=2"], 2, "twice"),
        (["--at", "region=mars", "--term", "a"], 1, "no level 'mars'"),
    ],
)
def test_refusals(cli, arguments, status, words):
    assert words in cli.refusal("margins", DATA, "y ~ a + a^2 + region", *arguments, status=status)


def test_the_table_names_its_scale_and_its_points(cli):
    outcome = cli("margins", DATA, "log(b) ~ a*region", "--term", "region[WEST]", "--at", "a=20")
    text = " ".join(outcome.out.split())
    assert "on log(b), not on b" in text
    assert "effects on log(b), at a = 20" in text
    assert "region[west]" in text
    assert "Changes are from region = east" in text
    assert "north" not in text
    assert "extrapolates" in outcome.err


def test_csv_has_a_row_for_each_group_term_and_point(cli):
    arguments = ["margins", DATA, "y ~ a*d", "--by", "region", "--at", "a=1", "--at", "a=2"]
    rows = pl.read_csv(cli.text(*arguments, "--format", "csv").encode())
    assert rows.select("region", "term", "at_a").rows()[:4] == [
        ("east", term, at) for term in "ad" for at in (1, 2)
    ]
    assert len(rows) == 12


@pytest.mark.parametrize("effects", ["", " | firm"])
def test_the_fitted_curve_averages_over_the_other_columns(effects):
    spec = Spec(formula=f"y ~ log(a)*d + b{effects}", variables=True)
    averages, grid = Averages(*fit_one(Data((FRAME,)), spec)), np.array([2.0, 7.0])
    (rows,) = averages.rows([Setting({averages.variable("a"): grid})])
    firms = [FRAME["firm"].to_numpy() == firm for firm in range(2, 16) if effects]

    def columns(a):
        return [np.log(a) + 0 * D, D, B, np.log(a) * D, *firms]

    b = least_squares(*columns(A))
    expected = [b[0] + np.mean(columns(a), axis=1) @ b[1:] for a in grid]
    assert averages.fitted(rows).estimate[0] == pytest.approx(expected)
