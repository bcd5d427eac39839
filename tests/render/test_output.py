import csv
import io
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest

HOSTILE = ["=1+1", "\x1b[31mred", "[bold]b[/bold]", "a|b_c&d%$#{}~^\\", "(1) é東京", "<b>"]
NUMBER = r"-?\d[\d,]*\.?\d*(?:e[-+]\d+)?"
COMMANDS = [
    "fit -f y~a+region|firm --test a=0 --standardize",
    "fit -f y~a --by region --cluster firm",
    "describe",
    "explain -f y~a --where tick<9",
    "check -f y~a+region",
    "predict -f log(y)~a --at a=3",
    "compare -f y~a -f y~b|firm",
    "ate --y y --treatment d --x a --permutations 9 --seed 1",
    "ate --y y --treatment d --by region",
]


@pytest.fixture
def hostile(cli):
    cli.write({"y": [float(i * i % 13) for i in range(21)], "@x": ["!", *HOSTILE] * 3})
    return ["fit", "d.csv", "--y", "y", "--x", "@x"]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_number_is_lost_at_any_width(cli, panel, monkeypatch, command):
    wide = cli.text(*command.split(), panel)
    for width in (80, 40, 12):
        monkeypatch.setenv("COLUMNS", str(width))
        narrow = cli.text(*command.split(), panel)
        assert set(re.findall(NUMBER, narrow)) == set(re.findall(NUMBER, wide))
        assert width < 80 or all(len(line) <= 81 for line in narrow.splitlines()[1:])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_every_format(cli, panel, command):
    table = list(csv.reader(io.StringIO(cli.text(*command.split(), panel, "--format", "csv"))))
    assert len(table) > 1 and len(set(map(len, table))) == 1
    assert "|--:|" in cli.text(*command.split(), panel, "--format", "markdown").replace(" ", "")
    assert "\\bottomrule" in cli.text(*command.split(), panel, "--format", "latex")
    tabbed = cli.text(*command.split(), panel, "--format", "tsv")
    assert list(csv.reader(io.StringIO(tabbed), delimiter="\t")) == table
    for name in ("t.html", "t.docx", "t.xlsx"):
        cli.text(*command.split(), panel, "--caption", "A & B", "-o", name)
    assert "<caption>A &amp; B</caption>" in Path("t.html").read_text("utf-8")
    assert b"A &amp; B" in zipfile.ZipFile("t.docx").read("word/document.xml")
    values = [value for row in openpyxl.load_workbook("t.xlsx").active.values for value in row[1:]]
    assert any(isinstance(value, float) for value in values)
    assert [v for v in values if isinstance(v, str) and re.fullmatch(NUMBER, v)] == []


def test_points_line_up_and_small_values_keep_their_digits(cli):
    cli.write("y,x\n280,12e9\n320,14e9\n390,16e9\n")
    intercept, slope = cli.text("fit", "d.csv", "--y", "y", "--x", "x").splitlines()[4:6]
    assert "2.750e-08" in slope
    assert intercept.index("-55.00") + 3 == slope.index("2.750e-08") + 1


def test_names_stay_text(cli, hostile):
    text = cli.text(*hostile)
    assert "\x1b" not in text and "\\x1b[31mred" in text and "[bold]b[/bold]" in text
    rows = [
        line
        for line in cli.text(*hostile, "--format", "markdown").splitlines()
        if line.startswith("| @x")
    ]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [8] * len(HOSTILE)
    assert "\\<b\\>" in "".join(rows)
    assert "\n'@x[=1+1]," in cli.text(*hostile, "--format", "csv")
    assert "\n'=1+1," in cli.text("fit", "d.csv", "--y", "y", "--by", "@x", "--format", "csv")


def test_csv_keeps_full_precision(cli, panel):
    arguments = ["fit", panel, "-f", "y ~ a"]
    row = list(csv.DictReader(io.StringIO(cli.text(*arguments, "--format", "csv"))))[1]
    assert all(
        float(row[key]) == value for key, value in cli.json(*arguments)["coefficients"]["a"].items()
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(cli, hostile, panel):
    runs = [
        hostile,
        ["fit", "d.csv", "--y", "y", "--by", "@x"],
        *([*c.split(), panel] for c in COMMANDS),
    ]
    body = "\n".join(cli.text(*arguments, "--format", "latex") for arguments in runs)
    cli.write(
        "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
        + body
        + "\\end{document}",
        "t.tex",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"], capture_output=True
    )
    assert done.returncode == 0, done.stdout[-600:]
