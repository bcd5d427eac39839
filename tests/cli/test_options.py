from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "options",
    [
        "--x a",
        "--y 2015/1990",
        "--y y --where 2015>10",
        "--y y --where \"region\"=='east'",
        "--y y -f y~a",
        "--y y --x a --se hc1 --se hc3",
        "--y y --x y",
        "--y y --x a --model intercept-only",
        "--y y --model no-intercept",
        "--y y --log-x",
        "--y log(y) --log-y",
        "--y y --x a --level 95",
        "--y y --x a --robust --se hc3",
        "--y y --x a --cluster firm --se hac",
        "--y y --x a --lags 2",
        "--y y --x a --time tick",
        "--y y --x a --ref a=1",
        "--y y --x a --sheet one",
        "--y y --x a --json --format csv",
        "--y y --x a --json -o out.csv",
        "--y y --x a --json --digits 3",
        "--y y --x a -o out.pptx",
        "--y y --x a --encoding nonsense",
        "-f y~a-1|firm",
        "-f y~a-1 --model full",
        "-f y~a|firm+year --se hc3",
        "-f y~a -f y~b",
    ],
)
def test_options_that_disagree_are_wrong_usage(cli, panel, options):
    assert cli.refusal("fit", panel, *options.split(), status=2).startswith("Error: ")


def test_flags_and_formula_agree(cli, panel):
    flags = cli.json(
        "fit",
        panel,
        "--y",
        "y",
        "--x",
        "a",
        "--x",
        "region",
        "--log-y",
        "--log-x",
        "--absorb",
        "firm",
    )
    assert flags == cli.json("fit", panel, "-f", "log(y) ~ log(a) + region | firm")


def test_a_column_name_wins_over_the_grammar(cli):
    fit = cli.fit(
        "D-N,2015,Body Mass (g)\n1,2,4\n3,1,5\n4,5,9\n2,2,3\n",
        "--y",
        "D-N",
        "--x",
        "2015",
        "--x",
        "log(body mass (g))",
    )
    assert (fit["y"], list(fit["coefficients"])[1:]) == ("D-N", ["2015", "log(body mass (g))"])


def test_output_replaces_a_file_only_on_success(cli, panel):
    cli.write("old", "out.json")
    Path("out.json").chmod(0o600)
    cli.refusal("fit", panel, "-f", "y ~ nothing", "-o", "out.json")
    assert Path("out.json").read_text() == "old"
    cli.text("fit", panel, "-f", "y ~ a", "-o", "out.json")
    assert Path("out.json").read_text() == cli.text("fit", panel, "-f", "y ~ a", "--json")
    assert [path.name for path in Path().iterdir()] == ["out.json"]


@pytest.mark.parametrize("data", ["in/d.csv", "in", "in/*.csv", "./in/../in/d.csv"])
def test_an_input_is_never_overwritten(cli, data):
    cli.write("y\n1\n2\n", "in/d.csv")
    assert "is an input" in cli.refusal("predict", data, "--y", "y", "-o", "in/d.csv", status=2)


def test_an_input_that_changes_between_passes(cli, monkeypatch):
    from olscli.questions.predict_rows import RowWriter

    write = RowWriter.write
    monkeypatch.setattr(RowWriter, "write", lambda *a: (cli.write("y\n1\n2\n9\n"), write(*a)))
    for output in ([], ["-o", "out.csv"]):
        assert "changed" in cli.refusal("predict", cli.write("y\n1\n2\n"), "--y", "y", *output)
    assert [path.name for path in Path().iterdir()] == ["d.csv"]
