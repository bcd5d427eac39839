"""Delimited text as people save it. The clean table has slope 1 and standard error √(8/75)."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import linregress

CLEAN = "y,x\n2,1\n4,2\n5,3\n4,4\n7,5\n"
NAMED = "who,y,x\na,2,1\nb,4,2\nc,5,3\nd,4,4\ne,7,5\n"
SAME = {
    "pipes": CLEAN.replace(",", " | "),
    "markdown": "| y | x |\n|--:|--:|\n| 2 | 1 |\n| 4 | 2 |\n| 5 | 3 |\n| 4 | 4 |\n| 7 | 5 |\n",
    "aligned": "   y    x\n   2    1\n   4    2  \n   5    3\n   4    4\n   7    5\n",
    "aligned, with spaces in cells": "the city   y  x\nNew York   2  1\n"
    "Rome       4  2\nLa Paz     5  3\nOslo       4  4\nBern       7  5\n",
    "mixed line ends": "y,x\r\n2,1\r4,2\n5,3\r\n4,4\r7,5",
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "titles": "y and x\nSurvey, wave 2, 2026\n\nExported,2026-01-05\n\n" + CLEAN,
    "commented header": "# y x\n" + CLEAN[4:].replace(",", " "),
    "header case": " Y , X " + CLEAN[3:],
    "footnotes": CLEAN + "\nSource: Bureau, 2020\n* provisional\nAll figures are in thousands\n",
    "blank rows": CLEAN.replace("5,3", "\n , \n,,,\n5,3") + '"",""\n\n',
    "trailing separator": CLEAN.replace("\n", ",\n").replace("x,", "x"),
    "padded quotes": 'y, "x", z\n"2" , "1", "a, b"\n4,2,"c ""d"""\n5,3,\n4,4\n7, "5" ,e\n',
    "inch marks": 'y,x,z\n2,1,5" nail\n4,2,a\n5,3,7" bolt\n4,4,b\n7,5,c\n',
    "a cell of two lines": NAMED.replace("e,", '"e\nmore, text",'),
    "row names": '"y" "x"\n"1" 2 1\n"2" 4 2\n"3" 5 3\n"4" 4 4\n"5" 7 5\n',
    "unnamed column": NAMED.replace("who", '""'),
    "totals": NAMED + "Total,22,15\n\nSource: made up\n",
    "totals and means": NAMED + "Total,22,15\nAverage,4.4,3\n",
    "totals without a label": NAMED + ",22,15\n",
    "a note with a comma and a quote": CLEAN + 'Downloaded on 2024-01-05, 12:00\nNote: 5" disks\n',
    "two trailing separators": CLEAN.replace("\n", ",,\n").replace("x,,", "x"),
    "a total's label among numbers": CLEAN + "Total,15\n",
    "currency": 'y,x\n"$2.00",1 €\n$4,2 €\n$5.0,3€\n$4,4 €\n$7,5 €\n',
    "negatives": "y,x\n−2,(1)\n-4,2-\n-$5,-3e0\n(4.0),-4\n-7,-5\n",
    "thousands": "y;x\n2.000;1 000,0\n4.000;2'000\n5.000;3000\n4000;4.000\n7.000;5.000\n",
    "the mark shown by another column": "y;x;z\n2.000;1.000;0,5\n4.000;2.000;1\n"
    "5.000;3.000;1\n4.000;4.000;1\n7.000;5.000;1\n",
    "gzip's signature as data": NAMED.replace("a,", "x^,"),
    "Windows-1252": NAMED.replace("c,", "Zoë’s €,").encode("cp1252"),
    "UTF-16": NAMED.replace("c,", "東京😀,").replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("name", SAME)
def test_same_answer_as_the_clean_file(cli, name):
    fit = cli.fit(SAME[name])
    assert (fit["n"], fit["rows_dropped"]["missing"]) == (5, 0)
    assert_allclose(cli.table(fit)[1], [1, (8 / 75) ** 0.5])


@pytest.mark.parametrize(
    "token", ["", "NA", "n/a", "NaN", "null", "None", ".", "..", "?", "***", "#DIV/0!", "#N/A"]
)
def test_missing_values_are_reported_by_token(cli, token):
    fit = cli.fit(f"{CLEAN}9,{token}\n")
    assert (fit["n"], fit["missing_values"]) == (5, {"x": {token: 1}})


def test_missing_values_by_option(cli):
    assert cli.fit(CLEAN + "9,-999.0\n3,-\n", "--na", "-999", "--na", "x=-")["n"] == 5
    regions = "y,x\n1,EU\n2,EU\n4,NA\n6,NA\n3,APAC\n4,APAC\n"
    assert "x[NA]" in cli.fit(regions, "--no-default-na")["coefficients"]
    assert cli.fit(regions, "--na", "NA")["n"] == 4


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-{:02}",
        "2024/3/{}",
        "Fri {}th March 2024",
        "{}/03/2024",
        "3/{}/24",
        "{:02}.03.2024",
        "{} Mar 2024",
        '"March {}, 2024"',
        "{:02}-MAR-24",
        "2024-03-{:02}T00:00:00Z",
        "2024-03-{:02} 05:30:00.000+05:30",
        "3/{}/2024 12:00 AM",
    ],
)
def test_dates_are_days_since_1970(cli, spelling):
    fit = cli.fit(
        "y,x\n" + "".join(f"{19782 + day},{spelling.format(day)}\n" for day in (1, 5, 13, 30))
    )
    assert_allclose(cli.table(fit)[:, 0], [0, 1], atol=1e-9)
    assert "days since 1970-01-01" in fit["notes"][0]["message"]


def test_a_last_row_rated_average_is_data(cli):
    assert cli.fit("rating,y,x\ngood,2,2010\npoor,4,2012\ngood,5,2014\naverage,9,2013\n")["n"] == 4


def test_a_quarter_is_its_first_day(cli):
    assert cli.table(cli.fit("x\n1970Q2\n1970-Q2\n", "--y", "x"))[0, 0] == 31 + 28 + 31


def test_a_last_label_with_empty_cells_is_data(cli):
    assert cli.fit(NAMED + "New York,,\n")["rows_dropped"]["missing"] == 1


REFUSED = {
    'y,x\n2,"1,000"\n4,"2,000"\n': ["line 2", "--thousands"],
    "y;x\n2;1.250\n4;2.500\n": ["line 2", "--decimal"],
    "y;x\n2;1,5\n4;2,5\n3;1.5\n": ["line 4", "decimal mark"],
    "y,x\n2,03/04/2024\n4,05/04/2024\n": ["line 2", "--date-format"],
    "y,x\n2,2024-01-01\n4,2024-02-30\n": ["line 3", "2024-02-30"],
    "y,x\n2,01/13/75\n4,01/13/50\n": ["line 3", "--date-format"],
    "y,x\n2,-\n4,-\n5,--\n4,1\n": ["line 2", "not a number"],
    "y,x\n1,EU\n4,NA\n3,APAC\n": ["line 3", "--no-default-na"],
    "y,x,X ,x\n1,2,3,4\n": ["more than one column"],
    CLEAN + "9,12o\n": ["line 7", "12o"],
    CLEAN + "12o,9\n": ["line 7", "12o"],
    CLEAN + "9,-\n": ["line 7", "--na '-'"],
    "y,x\nkg,cm\n" + CLEAN[4:]: ["line 2", "kg"],
    "y,x\n1,2 kg\n2,3 kg\n3,2 kg\n": ["line 2", "C(x)"],
    "y,x\n1,$2\n2,€3\n": ["one currency"],
    "y,x,z\n2,1,a\n\n1,000,3,c\n": ["line 4", "4 fields"],
    "y,x,z\n2,1,\n4,2,b\n1,000,3,\n": ["line 4", "4 fields"],
    'y,x,z\n2,1,"\n4,2,a\n5,3,"\n4,4,b\n': ["line 2", "swallow"],
    'y,x,z\n2,1,a\n4,2,"b\n5,3,c\n': ["line 3", "never closes"],
    'y,x,z\n2,1,"a"\n4,2,"5" b\n5,3,c\n': ["line 3", "stray quote"],
    "y x z\n1 2 3\n4   6\n5 3 1\n": ["line 3", "2 fields"],
    "": ["empty"],
    "y,x\n": ["no rows"],
    "<!DOCTYPE html><html>": ["not a table"],
    "\0\1\2\0\0": ["not a table"],
}


@pytest.mark.parametrize("text", REFUSED)
def test_refusals(cli, text):
    message = cli.refusal("fit", cli.write(text), "--y", "y", "--x", "x")
    assert all(word in message for word in REFUSED[text]), message


def long_file(oddity, separator=";"):
    """2,000 lines of whole numbers, with one more as line 1,801."""
    lines = [
        separator.join(["y", "x", "z"]),
        *(separator.join([f"{i % 9}", f"{i % 13}", "a"]) for i in range(1999)),
    ]
    return "\n".join([*lines[:1800], oddity, *lines[1800:]]) + "\n"


@pytest.mark.parametrize(
    ("oddity", "x"),
    [
        ("3;2,5;a", 2.5),
        ("3; 2.5 ;a", 2.5),
        ("3;$4;é", 4),
        ('"3";"1.234,5";"a\nb"', 1234.5),
        ("3;4", 4),
        ("3;4;a;", 4),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_oddity_may_first_appear_late(cli, small_batches, oddity, x, encoding):
    expected = linregress([*(np.arange(1999) % 13), x], [*(np.arange(1999) % 9), 3])
    assert_allclose(
        cli.table(cli.fit(long_file(oddity).encode(encoding)))[1], [expected.slope, expected.stderr]
    )


@pytest.mark.parametrize("oddity", ["3;12o;a", "3;4;a;b", "3;1,000;a", "3;inf;a", '3;4;"a'])
def test_a_late_fault_has_the_files_own_line(cli, small_batches, oddity):
    text = "A title\n\n" + long_file(oddity).replace("0;0;a\n", '0;0;"two\nlines"\n\n', 1)
    assert "line 1805" in cli.refusal("fit", cli.write(text), "--y", "y", "--x", "x")


def test_late_evidence_settles_an_early_doubt(cli, small_batches):
    fit = cli.fit(long_file("3;2,5;a").replace("0;0;a", "0;1,500;a", 1), "--y", "x")
    assert cli.table(fit)[0, 0] == pytest.approx(((np.arange(1999) % 13).sum() + 4) / 2000)


@given(
    separator=st.sampled_from([",", ";", "\t", "|"]),
    comma=st.booleans(),
    quote=st.sampled_from(["", '"']),
    pad=st.sampled_from(["", " "]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.sampled_from([[], ["Étude 2026", ""], ["# exported", "# by hand"]]),
    below=st.sampled_from([[], ["", "Source: simulated"]]),
    trailing=st.booleans(),
    zipped=st.booleans(),
)
@settings(max_examples=120)
def test_any_dialect_gives_one_answer(
    cli, small_batches, separator, comma, quote, pad, end, encoding, above, below, trailing, zipped
):
    x, y = np.random.default_rng(0).normal(size=(2, 400)).round(4) * 1000

    def cell(value):
        text = (
            value if isinstance(value, str) else f"{value:.1f}".replace(".", "," if comma else ".")
        )
        mark = '"' if separator in text else quote
        return f"{pad}{mark}{text}{mark}{pad}"

    rows = [("Année", "y", "x"), *(("Zoë, b", b, a) for a, b in zip(x, y, strict=True))]
    lines = [separator.join(map(cell, row)) + separator * trailing for row in rows]
    content = end.join([*above, *lines, *below]).encode(encoding)
    fit, expected = cli.fit(gzip.compress(content) if zipped else content), linregress(x, y)
    assert_allclose(cli.table(fit)[1], [expected.slope, expected.stderr], rtol=1e-9)


PIECES = [
    *'yx12,,;\t \n\n\r".#é\0',
    "y,x\n",
    "1,2\n",
    "Total",
    "sep=",
    "NA",
    "2024-01-02",
    "true",
    "--",
]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["describe", "fit --y y --x x"]),
)
def test_any_file_gets_an_answer_or_a_message(cli, text, command):
    outcome = cli(*command.split(), cli.write(text))
    assert bool(outcome.out) == (outcome.status == 0)
    assert "damaged" not in outcome.err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: "y,x\n1," + "9" * (17 << 20), "limit of 16 MB"),
        (lambda: CLEAN + '1,"2\n' + "3,4\n" * (5 << 20), "limit of 16 MB"),
        (lambda: "y,x," + ",".join(f"c{i}" for i in range(20_000)), "limit is 20,000"),
        (lambda: "y,x\n" + "".join(f"1,id{i}\n" for i in range(5000)), "more than 1,000 values"),
    ],
)
def test_limits(cli, content, words):
    assert words in cli.refusal("fit", cli.write(content()), "--y", "y", "--x", "x")
