"""Lags are matched on unit and time."""

import datetime as dt
import json
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from olscli.errors import DataError, UsageError
from olscli.sampling.periods import find_step

PANEL = ("u", "t", None)
SERIES = (None, "t", None)
# Each as its definition, from a function that gives x some periods back.
DEFINITIONS = {
    "lag(x)": lambda x: x(1),
    "lead(x, 3)": lambda x: x(-3),
    "diff(x, 2)": lambda x: x(0) - x(2),
    "lag(diff(x^2))": lambda x: x(1) ** 2 - x(2) ** 2,
    "diff(diff(x)) + lead(lag(x))": lambda x: 2 * x(0) - 2 * x(1) + x(2),
}


@given(
    st.sampled_from(sorted(DEFINITIONS)),
    st.sampled_from([(1, 900), (150, 6), (5, 200)]),
    st.sampled_from([0, 100_000]),
    st.integers(0, 99),
)
def test_lags_are_the_values_at_other_times(values, small_batches, text, shape, gap, seed):
    draw = random.Random(seed)
    cells = [(u, t + gap * (t % 50 > 25)) for u in range(shape[0]) for t in range(shape[1])]
    x = {cell: draw.choice([np.nan, *range(20)]) for cell in draw.sample(cells, 750)}
    expected = {
        line: DEFINITIONS[text](lambda back: x.get((u, t - back), np.nan))  # noqa: B023
        for line, (u, t) in enumerate(x, 2)
    }
    content = "u,t,x,other\n" + "".join(f"f{u},{t},{v},padding\n" for (u, t), v in x.items())
    found = values(content, text, panel=PANEL)
    assert found == {line: value for line, value in expected.items() if not np.isnan(value)}


def test_lags_come_before_where_and_are_counted_apart(sample):
    text = "t,y,x\n1,,5\n2,1,6\n3,2,\n4,3,7\n5,NA,8\n7,4,9\n,5,1\n8,6,2\n"
    found = sample(text, "y", "lag(x)", where="t != 1", panel=SERIES)
    assert found.tally.rows == {"used": 3, "filtered": 1, "lag": 2, "missing": 2}
    assert found.tally.tokens == {("y", "NA"): 1, ("t", ""): 1}
    assert [block.values[1].tolist() for block in found.blocks] == [[5, 6, 9]]


def test_labels_and_conditions_have_lags(sample, values):
    text = "t,s,x\n1,a,\n2,b,1\n3,b,2\n4,c,3\n"
    assert sample(text, keys=["lag(s)"], panel=SERIES).levels[0].names() == ["a", "b"]
    assert values(text, "t", where="lag(s) != s", panel=SERIES) == {3: 2, 5: 4}
    assert values(text, "lag(missing(x))", panel=SERIES) == {3: 1, 4: 0, 5: 0}


def test_rows_are_numbered_through_all_the_files(values, small_batches):
    files = ["x\n" + "1000000\n" * 900, "x\n1\n\n2\n"]
    assert list(values(files, "row()").values()) == list(range(1, 903))
    assert list(values(files, "line()").values())[-3:] == [901, 2, 4]
    assert list(values(files, "diff(x)", panel=(None, "row()", None)).values())[-2:] == [-999999, 1]


def test_a_repeated_time_is_refused_with_both_lines(values):
    with pytest.raises(DataError, match=r"d\.csv, line 3 and e\.csv, line 2"):
        values(["u,t,x\n7,1,1\n7,2,1\n8,2,1\n", "u,t,x\n7.0,2,1\n"], "lag(x)", panel=PANEL)


def test_a_lag_needs_a_time(values):
    with pytest.raises(UsageError, match="--time"):
        values("t,x\n1,2\n", "lag(x)")


def test_advice_about_a_lagged_log_leads_to_a_fit(values):
    text = "t,x\n1,1\n2,0\n3,1\n4,1\n"
    with pytest.raises(DataError, match=r"--where 'x > 0 and lag\(x\) > 0'"):
        values(text, "diff(log(x))", panel=SERIES)
    assert values(text, "diff(log(x))", where="x > 0 and lag(x) > 0", panel=SERIES) == {5: 0}


def test_a_code_is_refused_though_only_its_lag_is_used(values):
    with pytest.raises(DataError, match="line 2: -999"):
        values("t,x\n1,-999\n2,1\n3,2\n", "lag(x)", where="t > 1", panel=SERIES)


def days(text):
    epoch = dt.datetime(1970, 1, 1)
    return [(dt.datetime.fromisoformat(day) - epoch) / dt.timedelta(1) for day in text.split()]


@pytest.mark.parametrize(
    ("times", "asked", "words", "periods"),
    [
        ([1990, 1995, 2005], None, "5", [0, 1, 3]),
        ([1990, 1995, 2005], "1", "1", [0, 5, 15]),
        ([1990, 1995, 2005], "5 years", "5 years", [0, 1, 3]),
        ([2, 4, 7], None, "1", [0, 2, 5]),
        ([2, 4, 70], "observed", "1 observed time", [0, 1, 2]),
        ([0.1, 0.2, 0.3, 0.7], None, "0.1", [0, 1, 2, 6]),
        ([0, 0.2, 0.5], None, "0.1", [0, 2, 5]),
        ([2023.0, 2023.083, 2023.167, 2024.0], None, "0.0833333333333", [0, 1, 2, 12]),
        ([202311, 202312, 202401, 202403], None, "1 month", [0, 1, 2, 4]),
        ([202309, 202312, 202403], None, "1 quarter", [0, 1, 2]),
        ([20233, 20234, 20241], None, "1 quarter", [0, 1, 2]),
        ([2023.3, 2023.4, 2024.1], None, "1 quarter", [0, 1, 2]),
        ([202351, 202352, 202401], None, "1 week", [0, 1, 2]),
        ([20240130, 20240131, 20240201], None, "1 day", [0, 1, 2]),
        ("2023-12-31 2024-01-31 2024-02-29 2024-04-30", None, "1 month", [0, 1, 2, 4]),
        ("2024-01-31 2024-02-29 2024-03-28 2024-04-30", None, "1 month", [0, 1, 2, 3]),
        ("2023-12-29 2024-03-28 2024-06-28", None, "1 quarter", [0, 1, 2]),
        ("2024-01-01 2024-05-01 2024-09-01 2025-01-01", None, "4 months", [0, 1, 2, 3]),
        ("2020-07-01 2021-07-01 2023-07-01", None, "1 year", [0, 1, 3]),
        ("2021-01-30 2022-01-29 2023-01-28 2024-02-03", None, "1 year", [0, 1, 2, 3]),
        ("2024-01-05 2024-02-02 2024-03-01", None, "4 weeks", [0, 1, 2]),
        ("2024-03-15 2024-03-22 2024-03-28 2024-04-05 2024-04-12", None, "1 week", [0, 1, 2, 3, 4]),
        ("2024-03-07 2024-03-08 2024-03-11 2024-03-13", None, "1 weekday", [0, 1, 2, 4]),
        ("2024-03-07 2024-03-08 2024-03-11", "days", "1 day", [0, 1, 4]),
        ("2024-03-08 2024-03-09 2024-03-11", None, "1 day", [0, 1, 3]),
        ("2024-03-30T00 2024-03-31T00 2024-03-31T23", None, "1 day", [0, 1, 2]),
        ("2024-03-01T23:45 2024-03-02T00:00 2024-03-02T00:30", None, "15 minutes", [0, 1, 3]),
        ("2020-06-30 2020-12-31 2021-06-30", "years", "1 year", [0, 0, 1]),
    ],
)
def test_the_step_is_taken_from_the_data(times, asked, words, periods):
    dated = isinstance(times, str)
    times = np.array(days(times) if dated else times, float)
    for step in (find_step(times, "t", dated, asked), find_step(times, "t", dated, words)):
        assert (step.words, step.periods(times).tolist()) == (words, periods)


@pytest.mark.parametrize(
    ("times", "asked", "message"),
    [
        ("1 2 3", "2", "2 in 't' falls between"),
        ("1 2 3", "months", "--step 1"),
        ("2024-03-08 2024-03-09", "weekdays", "2024-03-09 in 't' falls between"),
        ("1 2", "fortnights", "--step takes"),
        ("1 2", "0", "--step takes"),
    ],
)
def test_a_step_that_does_not_fit_is_refused(values, times, asked, message):
    with pytest.raises((DataError, UsageError), match=message):
        values(
            "t,x\n" + "".join(f"{t},1\n" for t in times.split()), "lag(x)", panel=(None, "t", asked)
        )


@pytest.fixture
def frozen(root):
    models = json.loads((root / "tests/reference/lags.json").read_text())["models"]
    return pl.read_csv(root / "tests/reference/lags.csv", null_values="NA"), models


@pytest.mark.parametrize("model", range(4))
def test_fits_match_fixest_in_any_order_and_any_files(cli, frozen, any_batches, model):
    rows, models = frozen
    formula, expected = list(models.items())[model]
    mixed = rows.sample(fraction=1, shuffle=True, seed=model)
    options = ["-f", formula, "--unit", "firm", "--time", "year", "--cluster", "firm"]
    for files in (
        [cli.write(rows)],
        [cli.write(mixed[:100], "a.csv"), cli.write(mixed[100:], "b.parquet")],
    ):
        fit = cli.json("fit", *files, *options)
        assert fit["n"] == expected["n"]
        assert_allclose(cli.table(fit), expected["table"], rtol=1e-9)


def test_predictions_stay_beside_their_rows(cli, small_batches):
    times = random.Random(1).sample(range(900), 800)
    rows = pl.DataFrame({"t": times, "x": [t * t % 17 for t in times]})
    rows = rows.with_columns(y=1 + 2 * ((pl.col("t") - 1) ** 2 % 17), other=pl.lit("padding"))
    arguments = ["predict", cli.write(rows), "-f", "y ~ lag(x)", "--time", "t"]
    found = pl.read_csv(cli.text(*arguments).encode())
    expected = [y if t - 1 in times else np.nan for t, y in rows.select("t", "y").iter_rows()]
    assert found["t"].to_list() == times
    assert_allclose(found["fitted"].to_numpy(), expected)


def test_new_rows_have_their_own_lags_in_the_model_s_step(cli):
    path = cli.write("t,x,y\n1,1,0\n2,4,3\n3,2,9\n4,7,5\n")
    new = cli.write("t,x\n12,5\n10,3\n14,1\n", "new.csv")
    arguments = ["predict", path, "-f", "y ~ lag(x, 2)", "--time", "t", "--new", new]
    slope = (5 - 9) / (4 - 1)
    fitted = pl.read_csv(cli.text(*arguments).encode())["fitted"].to_numpy()
    assert_allclose(fitted, [9 + slope * 2, np.nan, 9 + slope * 4])


def test_months_as_decimals_in_single_precision(cli):
    times = pl.Series([1947.10, 1947.11, 1947.12, 1948.01, 1948.02], dtype=pl.Float32)
    rows = {"t": times, "x": [3, 1, 4, 1, 5], "y": [0, 7, 3, 9, 3]}
    fit = cli.fit(rows, "-f", "y ~ lag(x)", "--time", "t", name="d.parquet")
    assert (fit["n"], fit["step"]) == (4, "1 month")
    assert cli.table(fit)[:, 0] == pytest.approx([1, 2])
