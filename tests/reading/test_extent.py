"""Which rows are the table. The clean one has five rows and a slope of 1."""

import csv
import re
import shlex

import pytest

from olscli.errors import DataError
from olscli.reading.grid import Grid
from olscli.reading.sources import Source
from olscli.spec import Reading

ROWS = "2,1\n4,2\n5,3\n4,4\n7,5\n"
CLEAN = "y,x\n" + ROWS
NAMED = "who,y,x\na,2,1\nb,4,2\nc,5,3\nd,4,4\ne,7,5\n"
YEARS = NAMED.replace("y,x", "2020,2010")
XY = ("--y", "y", "--x", "x")


def slope(fit):
    return fit["n"], round(list(fit["coefficients"].values())[1]["estimate"], 9)


def advised(message):
    return [shlex.split(found) for found in re.findall(r"--lines \d*:\d*", message)]


SKIPPED = {
    "a comment among the rows": CLEAN.replace("5,3", "# second run\n5,3"),
    "a row commented out": CLEAN.replace("5,3", "# 9,9\n5,3"),
    "a comment with many commas": NAMED.replace("c,", "# a, b, c, d\nc,"),
    "a comment with as many cells": NAMED.replace("c,", "# see,the,notes\nc,"),
    "a comment below the header": CLEAN.replace("x\n", "x\n# kg, cm\n"),
    "the header again": CLEAN.replace("5,3", "y,x\n5,3"),
    "the header again, with its mark": "\ufeff" + CLEAN.replace("5,3", "\n\ufeffy,x\n5,3"),
    "the header again, aligned": CLEAN.replace("5,3", "y,x\n5,3").replace(",", "   "),
    "the header again, quoted": ('"y","x"\n' + ROWS).replace("5,3", '"y","x"\n5,3'),
    "the header again, quoted this time": CLEAN.replace("5,3", '"y","x"\n5,3'),
    "totals labelled last": "y,x,a,b,c\n" + ROWS.replace("\n", ",,,c\n") + "22,15,,,Total\n",
    "totals with other statistics": NAMED + "Total,22,15\nMean,4.4,3\nSD,1.8,1.6\n",
    "totals first": NAMED.replace("a,", "Total,22,15\na,"),
    "totals first and means last": NAMED.replace("a,", "Sum,22,15\na,") + "Mean,4.4,3\n",
    "means labelled All": NAMED + "All,4.4,3\n",
    "totals with a longer label": NAMED + "Total (5 firms),22,15\n",
    "totals above many blank rows": NAMED + "Total,22,15\n" + ",,\n" * 3_000,
    "totals of a rate": "who,y,x,z\na,2,1,1\nb,4,2,1\nc,5,3,1\nd,4,4,1\ne,7,5,1\nTotal,9,2,5\n",
    "totals at both ends": NAMED.replace("a,", "Total,22,15\na,") + "Total,22,15\n",
    "totals and means first": NAMED.replace("a,", "Total,22,15\nMean,4.4,3\na,"),
    "totals below a comment": NAMED.replace("a,", "# all firms\nTotal,22,15\na,"),
    "totals above a footnote": NAMED + "Total,22,15\n* p < 0.05,,\n",
    "totals above a count": NAMED + "Total,22,15\n\nRows,5\n",
    "totals in bold": NAMED + "**Total**,22,15\n",
    "a subtotal": NAMED + "Subtotal,22,15\n",
    "someone's totals": NAMED + "World total,22,15\n",
    "totals beside a margin": re.sub("(?m)^(?=.)", ",", NAMED + ",22,15\n"),
    "a note beside a margin": re.sub("(?m)^(?=.)", ",", CLEAN + "\nData are provisional,\n"),
    "totals cut short": NAMED + "Total,22",
    "a note without a line end": NAMED + "Source: simulated",
}


@pytest.mark.parametrize("name", SKIPPED)
def test_what_is_not_data_is_skipped_with_a_note(cli, any_batches, name):
    fit = cli.fit(SKIPPED[name])
    assert (slope(fit), fit["rows_dropped"]["missing"]) == ((5, 1), 0)
    assert fit["notes"]
    assert cli.json("describe", "d.csv")["rows"] == 5


DATA = {
    "a label with a hash": NAMED.replace("c,", "#3,"),
    "a firm named Total": NAMED.replace("e,", "Total Parts Ltd,"),
    "a firm named after Total": NAMED.replace("e,", "Elf Total,"),
    "a title that starts like a note": NAMED.replace("e,", "Source: Code,"),
    "a first row of answers": "y,x,p,q,r\n2,1,ND,<1,x\n" + ROWS[4:].replace("\n", ",1,2,3\n"),
    "a man named Max": NAMED.replace("e,", "Max,"),
    "Total as a level": NAMED.replace("b,", "Total,").replace("e,", "Total,"),
    "Total as the last level": NAMED.replace("d,", "Total,").replace("e,", "Total,"),
    "Total as the first level": NAMED.replace("a,", "Total,").replace("c,", "Total,"),
    "a first row without a label": NAMED.replace("a,", ","),
    "a last row without a label": NAMED.replace("e,", ","),
    "no last line end": CLEAN.rstrip(),
    "ragged rows and no last line end": "y,x,z\n2,1\n4,2,a\n5,3\n4,4,b\n7,5",
    "an address": 'y,x,z\n2,1,a\n4,2,"1 Mill Lane\nFlat 2, Eastby, Kent"\n5,3,b\n4,4,c\n7,5,d\n',
    "a heading within a cell": NAMED.replace("c,", '"c\n# notes\nwho",'),
    "inch marks beside quoted cells": 'y,x,z\n2,1,"a,b"\n4,2,5" b\n5,3,7" c\n4,4,9"\n7,5,""\n',
    "blank lines between all rows": NAMED.replace("\n", "\r\r\n"),
}


@pytest.mark.parametrize("name", DATA)
def test_clean_files_pass_without_a_word(cli, name):
    fit = cli.fit(DATA[name])
    assert (slope(fit), fit["notes"]) == ((5, 1), [])


REFUSED = {
    "units": ("y,x\nkg,cm\n" + ROWS, "line 2"),
    "two rows of units": ("y,x\nmass,length\n(kg),(cm)\n" + ROWS, "line 2"),
    "units beside a year": ("y,x,z\nkg,cm,2020\n" + ROWS.replace("\n", ",1\n"), "line 2"),
    "units for one column": (NAMED.replace("x\n", "x\n,,%\n"), "line 2"),
    "a titled second table": (f"Monthly\n{CLEAN}\nYearly\ny,x\n90,15\n10,40\n", "line 10"),
    "a wider second table": (CLEAN + "\nyear,low,high\n2020,1,2\n", "line 8"),
    "a long wider second table": (CLEAN + "\ny,x,z\n" + "9,1,2\n" * 30, "line 8"),
    "columns swapped by cat": (CLEAN + "x,y\n1,9\n2,8\n", "line 7"),
    "a second table below totals": (NAMED + "Total,9,9\n\nAgain\nwho,y,x\nf,1,2\n", "line 10"),
    "a total that is none": (NAMED + "Total,6,6\n", "line 7"),
    "a first total that is none": (NAMED.replace("a,", "TOTAL,6,6\na,"), "line 2"),
    "a weighted mean": (NAMED + "Average,4.9,3.3\n", "line 7"),
    "a mean among labels that repeat": (NAMED.replace("b,", "a,") + "Mean,9,3\n", "line 7"),
    "files with totals, joined by cat": ((NAMED + "Total,22,15\n") * 2, "line 8"),
    "a narrower second table": (NAMED + "\nkey,value\nn,2\n", "line 8"),
    "a second table of years": (NAMED + "\nregion,2019,2020\nf,1,2\n", "line 8"),
    "a cut-off row": (NAMED + "f,1", "line 7"),
    "a cut-off label": (NAMED + "New Yo", "line 7"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_line_and_its_advice_is_right(cli, name):
    text, line = REFUSED[name]
    message = cli.refusal("fit", cli.write(text), *XY)
    assert line in message and "--na" not in message
    assert slope(cli.fit(text, *advised(message)[0])) == (5, 1)


def test_the_other_advice_is_right_too(cli):
    for name, rows in {"a titled second table": 2, "a total that is none": 6}.items():
        message = cli.refusal("fit", cli.write(REFUSED[name][0]), *XY)
        assert cli.json("describe", "d.csv", *advised(message)[1])["rows"] == rows


def test_names_in_a_second_table_are_pointed_to(cli):
    text = "a,b,c\n" + "1,2,3\n" * 9 + "\n" + CLEAN
    assert slope(cli.fit(text, *advised(cli.refusal("fit", cli.write(text), *XY))[0])) == (5, 1)


def test_advice_about_lines_warns_of_other_files(cli):
    files = cli.write(NAMED + "Total,6,6\n", "a.csv"), cli.write(NAMED + "f,1,1\n" * 9, "b.csv")
    assert "applies to every file" in cli.refusal("fit", *files, *XY)


def test_a_rounded_mean_is_a_mean(cli):
    fit = cli.fit("who,y,x\na,1,1\nb,1,2\nc,2,4\nMean,1.3,2.3\n")
    assert (fit["n"], fit["rows_dropped"]["totals_rows"]) == (3, 1)


def test_a_label_and_numbers_are_no_header(cli):
    cli.write("a,3,2\nb,4,2\nc,5,3\n")
    assert cli.json("describe", "d.csv")["rows"] == 3
    assert "--no-header" in cli.refusal("fit", "d.csv", "--y", "2", "--x", "3")


def test_swallowed_rows_are_caught_after_a_comma_in_the_quote(cli):
    text = 'y,x,z\n2,1,"a, b\n4,2,c\n5,3,d"\n4,4,a\n7,5,a\n'
    assert "line 2: a quote opens" in cli.refusal("fit", cli.write(text), *XY)


def test_a_second_header_of_years_is_not_data(cli):
    text = YEARS + "\nregion,2020,2010\nnorth,1,2\n"
    assert "a second table" in cli.refusal("fit", cli.write(text), "--y", "2020", "--x", "2010")


def test_swallowed_rows_are_caught_across_a_blank_line(cli, any_batches):
    text = 'y,x,z\n1,1,a\n2,2,"big\n' + "3,3,b\n" * 900 + "\n" + "4,4,c\n" * 900 + '5,5,5"\n6,6,d\n'
    assert "line 3: a quote opens" in cli.refusal("fit", cli.write(text), *XY)


@pytest.mark.parametrize("lines", ["404:408", "403:408", "401:408", "404:"])
def test_lines_take_the_nearest_header(cli, any_batches, lines):
    text = "x,y\n" + "9,1\n" * 399 + "\nSecond\n" + CLEAN
    assert slope(cli.fit(text, "--lines", lines)) == (5, 1)
    assert cli.json("describe", "d.csv", "--lines", "100:109")["columns"]["x"]["mean"] == 9


def test_lines_without_a_header_or_without_rows(cli):
    fit = cli.fit("9,9\n" + ROWS + "9,9\n", "--no-header", "--lines", "2:6", "--y", "1", "--x", "2")
    assert slope(fit) == (5, 1)
    assert "no rows" in cli.refusal("fit", cli.write(CLEAN), *XY, "--lines", "50:")


@pytest.mark.parametrize(
    ("text", "model"),
    [
        (ROWS, ["-f", "c1 ~ c2"]),
        (ROWS, ["-f", "c1 ~ c2", "--no-header"]),
        (ROWS, ["--y", "1", "--x", "2", "--no-header"]),
        ("# Gauge readings\n" + ROWS.replace(",", " "), ["-f", "c1 ~ c2"]),
        (NAMED.partition("\n")[2], ["-f", "c2 ~ c3"]),
        ("y,\n" + ROWS, ["-f", "y ~ c2"]),
        ("2020,2010\n" + ROWS, ["--y", "2020", "--x", "2010"]),
        (YEARS, ["--y", "2020", "--x", "2010"]),
    ],
)
def test_columns_by_position_and_by_number(cli, text, model):
    assert slope(cli.fit(text, *model)) == (5, 1)


@pytest.mark.parametrize(
    ("text", "y", "x"), [(ROWS, "2", "1"), ("#  y  x\n1  2  1\n2  4  2\n3  5  3\n", "y", "x")]
)
def test_what_is_no_header_points_to_the_option(cli, text, y, x):
    assert "--no-header" in cli.refusal("fit", cli.write(text), "--y", y, "--x", x)


def test_totals_are_counted_for_each_file(cli):
    files = [cli.write(NAMED + "Total,22,15\n", name) for name in ("a.csv", "b.csv")]
    assert cli.json("fit", *files, *XY)["rows_dropped"]["totals_rows"] == 2


def test_a_level_far_above_makes_a_last_total_data(cli, any_batches):
    rows = [f"f{i},{i % 7},{i % 11}\n" for i in range(2_000)]
    rows[1_000] = rows[-1] = "Total,3,3\n"
    assert cli.fit("who,y,x\n" + "".join(rows))["n"] == 2_000


def test_a_first_row_with_few_values_is_data(cli):
    years = "\n".join(["Bank,2026", "", "who,code,2010,2020", "Aruba,ABW,,", "Chad,TCD,1.5,2"])
    described = cli.json("describe", cli.write(years))
    assert (described["rows"], list(described["columns"])) == (2, ["who", "code", "2010", "2020"])
    assert cli.json("describe", cli.write("1,,\n2,3,4\n5,6,7\n"))["rows"] == 3


@pytest.mark.parametrize(
    "name", [name for name in (*SKIPPED, *REFUSED) if not re.search("cut|aligned|mark", name)]
)
def test_a_sheet_follows_the_same_rules(name):
    text = SKIPPED.get(name) or REFUSED[name][0]
    rows = [[int(c) if c.isdigit() else c for c in row] for row in csv.reader(text.splitlines())]
    grid = Grid("sheet", Source("-", 0), rows, Reading(), [[["y"]], [["x"]]])

    def ys():
        at = grid.columns.index("y")
        return [int(y) for piece in grid.pieces([at]) for y in piece.load({}, ".").columns[at]]

    if name in SKIPPED:
        assert ys() == [2, 4, 5, 4, 7]
    else:
        with pytest.raises(DataError, match=REFUSED[name][1].replace("line", "row")):
            ys()


def test_lines_far_into_a_second_table_take_its_header(cli):
    text = "x,y\n" + "9,1\n" * 999 + "\nSecond\ny,x\n" + "9,1\n" * 999 + ROWS
    assert slope(cli.fit(text, "--lines", "2003:")) == (5, 1)
    assert cli.json("describe", "d.csv", "--lines", "2003:")["read"]["header_line"] == 1003
