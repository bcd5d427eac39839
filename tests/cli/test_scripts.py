import subprocess
from pathlib import Path

import pytest

# By hand: y = 1.4 + x, with SSR = 3.2 and SST = 13.2; twice = 2.8 + 2x.
FIVE = "y,x,n,twice,g\n2,1,0,4,a\n4,2,1,8,a\n5,3,0,10,a\n4,4,0,8,b\n7,5,1,14,b\n"
ERROR = (3.2 / 3 / 10) ** 0.5


@pytest.fixture
def fit(cli):
    return ["fit", cli.write(FIVE), "--y", "y", "--x", "x"]


def numbers(text):
    return [pytest.approx([float(cell) for cell in line.split("\t")]) for line in text.splitlines()]


def test_get_prints_bare_values(cli, fit):
    names = ["x", "X.std_error", "intercept", "r_squared", "f_df.1", "rows_dropped.missing"]
    text = cli.text(*fit, *(f"--get={name}" for name in names))
    assert numbers(text) == [[1, ERROR, 1.4, 10 / 13.2, 3, 0]]
    assert cli.text(*fit, "--get", "se_type", "--get", "n") == "classical\t5\n"


def test_a_term_wins_over_a_key(cli):
    text = cli.text("fit", cli.write(FIVE), "y ~ n", "--get", "n", "--get", ".n")
    assert numbers(text) == [[5.5 - 11 / 3, 5]]


def test_get_reaches_tests_estimates_and_other_commands(cli, fit):
    more = ["--estimate", "10*x", "--test", "x = 0.5", "--vcov"]
    names = ["10*x", "estimates.0.std_error", "tests.0.f", "vcov.x.x"]
    text = cli.text(*fit, *more, *(f"--get={name}" for name in names))
    assert numbers(text) == [[10, 10 * ERROR, (0.5 / ERROR) ** 2, ERROR**2]]
    assert numbers(cli.text("margins", *fit[1:], "--get", "x.std_error")) == [[ERROR]]
    at = ["--at", "x=10", "--get", "predictions.0.prediction"]
    assert numbers(cli.text("predict", *fit[1:], *at)) == [[11.4]]


def test_a_line_for_each_group_and_outcome(cli, fit):
    text = cli.text(*fit, "--y", "twice", "--by", "g", "--get", "y", "--get", "g", "--get", "x")
    assert [line.split("\t")[:2] for line in text.splitlines()] == [
        [y, g] for y in ("y", "twice") for g in "ab"
    ]
    assert [float(line.split("\t")[2]) for line in text.splitlines()] == pytest.approx(
        [1.5, 3, 3, 6]
    )


def test_an_undefined_value_is_null_and_a_label_stays_on_its_line(cli):
    data = cli.write('y,x,g\n1,1,"a\tb"\n3,2,"a\tb"\n1,1,c\n')
    text = cli.text("fit", data, "y ~ x", "--by", "g", "--get", "g", "--get", "x.p", "--get", "n")
    assert text == "a\\tb\tnull\t2\nc\tnull\t1\n"


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("x > 0 and r_squared > 0.7", 0),
        ("abs(x - 1) < 2*x.std_error", 0),
        ("x.p < 0.01 or .n in (4, 5)", 0),
        ("se_type == 'classical' and not x.ci_low > 0", 0),
        ("x.p < 0.01", 3),
        ("x > 0 and n > 5", 3),
        ("not log(-x) > 0", 3),
        ("x > 0 or 1 / rows_dropped.missing > 0", 3),
    ],
)
def test_assert_sets_the_status_and_still_writes_the_result(cli, fit, condition, status):
    outcome = cli(*fit, "--assert", condition)
    assert (outcome.status, outcome.out) == (status, cli.text(*fit))
    assert (condition in outcome.err) == bool(status)


@pytest.mark.parametrize("condition", ["x.p < 0.05", "not x.p > 0.05", "x > 0 or x.p < 0.05"])
def test_an_undefined_value_fails(cli, condition):
    outcome = cli("fit", cli.write("y,x\n1,1\n3,2\n"), "y ~ x", "--assert", condition)
    assert outcome.status == 3
    assert "x.p is undefined" in outcome.err


def test_every_group_outcome_and_condition_must_hold(cli, fit):
    assert cli(*fit, "--by", "g", "--assert", "x > 1").status == 0
    assert "x < 2 for g = b: x is 3." in cli(*fit, "--by", "g", "--assert", "x < 2").err
    assert "x < 1.5 for twice: x is 2." in cli(*fit, "--y", "twice", "--assert", "x < 1.5").err
    assert cli(*fit, "--by", "I(x > 4)", "--assert", "x > 0").status == 3  # One cannot be fitted.
    assert cli(*fit, "--assert", "x > 0", "--assert", "x < 0", "-o", "fit.json").status == 3
    assert Path("fit.json").read_text().startswith("{")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--get", "r_sqared"], "Did you mean 'r_squared'"),
        (["--get", "x.se"], "'x.std_error'"),
        (["--get", "f_df"], "'f_df.0', 'f_df.1'"),
        (["--get", "x", "--json"], "bare values"),
        (["--get", "x", "--digits", "3"], "bare values"),
        (["--assert", "z > 0"], "no 'z'"),
        (["--assert", "x.p"], "not a condition"),
        (["--assert", "x + 1"], "not a condition"),
        (["--assert", "1 > 0"], "names nothing"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, fit, arguments, words):
    assert words in cli.refusal(*fit, *arguments, status=2)


def test_a_name_with_several_entries_is_refused(cli, fit):
    margins = ["margins", *fit[1:], "--at", "x=1", "--at", "x=2", "--get"]
    assert "margins.0" in cli.refusal(*margins, "x.p", status=2)
    assert numbers(cli.text(*margins, "margins.1")) == [[1]]


def test_a_closed_pipe_does_not_hide_a_failure(fit, program):
    process = subprocess.Popen([*program, *fit, "--assert", "x < 0"], stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait() == 3


def test_several_outcomes_keep_their_own_rows(cli):
    data = cli.write("x,y,z\n1,2,\n2,4,1\n3,5,3\n4,4,5\n5,7,\n")
    fits = cli.json("fit", data, "--y", "y", "--y", "z", "--x", "x", "--estimate", "2*x")
    assert [(f["y"], f["n"]) for f in fits] == [("y", 5), ("z", 3)]
    assert [f["estimates"][0]["estimate"] for f in fits] == pytest.approx([2, 4])


@pytest.mark.parametrize(
    ("text", "slope"),
    [("1\t3\n2\t5\n4\t9\n", "c1"), ("y,x\n3,1\n5,2\n9,4\n", "x"), ("a b\n1 3\n2 5\n4 9\n", "a")],
)
def test_two_columns_need_no_model(cli, text, slope):
    assert numbers(cli.text("fit", cli.write(text), "--get", slope)) == [[2]]
