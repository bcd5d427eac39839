"""Doubt is refused with both readings, and clean files are left alone."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from olscli.errors import DataError


def labelled(*labels):
    return pl.DataFrame({"g": labels, "x": range(len(labels))})


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("Male", "male"),
        ("Zürich", "Zurich"),
        ("New York", "new_york"),
        ("U.S.", "US"),
        ("Saint-Denis", "Saint Denis"),
        ("3.1", "3.10"),
        ("7", "007"),
    ],
)
def test_two_spellings_are_refused_joined_or_kept(sample, usual, odd):
    rows = labelled(odd, "9", usual, usual)
    with pytest.raises(DataError, match=f"line 2: '{odd}'.*'{usual}' .d.csv, line 4.*--spellings"):
        sample(rows, keys=["g"])
    assert sample(rows, keys=["g"], spellings="exact").levels[0].size == 3
    (merged,) = sample(rows, keys=["g"], spellings="merged").levels
    assert set(merged.names()) == {usual, "9"}
    assert merged.names()[merged.level_of(odd)] == usual


@pytest.mark.parametrize(
    "labels",
    [
        ["A", "A-", "A+"],
        ["t-1", "t1", "t+1"],
        ["1_11", "11_1", "1.11", "111", "-111"],
        ["<5", "5", ">5", ".5"],
        ["カキ", "ガキ", "कल", "काल"],
        ["?", ".", "-"],
        ["09007199254740992", "09007199254740993"],
        [a + b + c for a in "aAbB" for b in "aAbB" for c in "aAbB"],
    ],
)
def test_labels_that_differ_in_earnest_are_kept(sample, labels):
    assert sample(labelled(*labels), keys=["g"]).levels[0].size == len(labels)


def test_a_spelling_in_rows_that_do_not_count_is_no_doubt(cli):
    text = "y,x,g\n1,1,a\n2,2,a\n4,3,a\n1,9,A\n"
    assert [fit["group"] for fit in cli.fit(text, "--by", "g", "--where", "x < 9")] == [{"g": "a"}]


def test_a_number_is_one_label_beside_a_word(sample):
    found = sample(labelled("7", "7.0", "other", "v1.0"), keys=["g"])
    assert found.levels[0].names() == ["7", "other", "v1.0"]


def test_a_day_is_one_label_whatever_its_unit_or_spelling(cli):
    days = [dt.datetime(2024, 3, day) for day in (4, 21, 22)]
    columns = [
        [day.date() for day in days],
        pl.Series(days, dtype=pl.Datetime("ns")),
        pl.Series(days, dtype=pl.Datetime("ms", "UTC")),
        [day.strftime("%m/%d/%Y") for day in days],
        [day.strftime("%d %b %Y") for day in days],
        [int(day.strftime("%Y%m%d")) for day in days],
    ]
    files = [
        cli.write({"y": [at, 2, 7], "day": cells}, f"{at}.parquet")
        for at, cells in enumerate(columns)
    ]
    fit = cli.json("fit", *files, "-f", "y ~ C(day)", "--ref", "day=22 Mar 2024")
    assert list(fit["coefficients"])[1:] == ["day[2024-03-04]", "day[2024-03-21]"]


def test_the_order_of_day_and_month_is_asked_only_if_it_decides(sample):
    assert sample(labelled("01/02/2024", "1/2/2024", "02/01/2024"), keys=["g"]).levels[0].size == 2
    for labels in (["2024-01-02", "01/02/2024"], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(DataError, match="--date-format"):
            sample(labelled(*labels), keys=["g"])
    found = sample(labelled("2024-02-01", "01/02/2024"), keys=["g"], date_format="%d/%m/%Y")
    assert found.levels[0].names() == ["2024-02-01"]


@pytest.mark.parametrize("code", ["-99", "-999", "-99.99", "-9999.0"])
@pytest.mark.parametrize("term", ["x", "x^2"])
def test_a_code_far_from_other_values_is_refused(sample, any_batches, code, term):
    text = "x\n" + "".join(f"{code if i in (1500, 2900) else i % 40 - 5}\n" for i in range(3000))
    spelt = code.removesuffix(".0")
    with pytest.raises(DataError, match=f"line 1502: {spelt} .* --na x={spelt} .*--no-default-na"):
        sample(text, term)
    assert sample(text, term, na=(f"x={spelt}",)).tally.rows["missing"] == 2
    assert sample(text, term, default_na=False).tally.rows["used"] == 3000
    assert sample(text, term, where="x > -9").tally.rows["filtered"] == 2


def test_a_code_among_other_values_is_a_number(sample, any_batches):
    for values in (np.arange(-99, 3000), np.r_[-99, np.arange(3000), -70], np.full(9, -99)):
        assert sample({"x": values}, "x").notes == []


def test_all_of_a_survey_s_codes_are_named(sample):
    with pytest.raises(DataError, match="--na x=-98 --na x=-99 "):
        sample("x\n1\n-98\n-99\n5\n", "x")


def test_a_code_that_the_model_names_is_meant_for_that_column_alone(sample):
    text = "x,y\n1,-999\n2,3\n-999,4\n"
    assert sample(text, "if(x == -999, 0, x)").tally.rows["used"] == 3
    with pytest.raises(DataError, match="column 'y'"):
        sample(text, "y", where="x != -999")


def test_a_high_code_gets_a_note(sample):
    (note,) = sample("age\n20\n999\n70\n", "age").notes
    assert "--na age=999" in note.message


def test_a_text_that_no_row_holds(sample):
    rows = labelled("Bern", "Zürich", "Bern")
    with pytest.raises(DataError, match="line 3 has 'Zürich'"):
        sample(rows, "x", where='g != "zurich"')
    assert sample(rows, "x", where='g != "zurich"', spellings="merged").tally.rows["used"] == 2
    for text, mode in (("zurich", "exact"), ("Basel", None)):
        found = sample(rows, "x", where=f'g not in ("{text}")', spellings=mode)
        assert [note.message for note in found.notes] == [f"No row has '{text}' in 'g'."]
    with pytest.raises(DataError, match=r"No rows are left.*No row has 'Basel'"):
        sample(rows, "x", where='g == "Basel"')


def test_a_condition_does_not_miss_another_spelling(sample):
    rows = labelled("Male", "male", "Female")
    with pytest.raises(DataError, match="line 3: 'male'"):
        sample(rows, "x", where='g == "Male"')
    for where in ('g in ("Male", "male")', 'lower(g) == "male"'):
        assert sample(rows, "x", where=where).tally.rows["used"] == 2


def test_a_text_lost_to_the_encoding_points_to_it(sample):
    with pytest.raises(DataError, match="--encoding"):
        sample("g,x\nМосква,1\nКазань,2\n".encode("cp1251"), "x", where='g != "Казань"')


def test_a_loss_among_losses_and_large_gains_is_a_number(cli):
    fit = cli.fit({"x": [-99, -40, 12, 900, 5000], "y": [-198, -80, 24, 1800, 10000]})
    assert (fit["n"], fit["coefficients"]["x"]["estimate"]) == (5, pytest.approx(2))
    assert "missing_code" in [note["code"] for note in fit["notes"]]
