"""`describe` against numpy's and polars' own summaries."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def rows():
    draw = np.random.default_rng(3)
    a, b = draw.normal(size=(2, 3000)).round(4)
    columns = {"a": a + 1e9, "b": np.where(a > 1, np.nan, a + b), "k": 0.1}
    columns |= {"rare": np.where(np.arange(3000) % 64, np.nan, b), "g": draw.choice([*"pqq"], 3000)}
    return pl.DataFrame(columns).fill_nan(None)


def quartiles(column):
    return [column["q1"], column["median"], column["q3"]]


def test_chosen_rows_and_columns(cli, rows, any_batches):
    found = cli.json(
        "describe", cli.write(rows), "--column", "b,a", "--column", "k", "--where", 'g == "q"'
    )
    kept = rows.filter(g="q")
    assert (found["rows"], found["rows_left_out"]) == (len(kept), 3000 - len(kept))
    assert list(found["columns"]) == ["b", "a", "k"]
    for name in "ab":
        values, column = kept[name].drop_nulls().to_numpy(), found["columns"][name]
        assert_allclose(quartiles(column), np.quantile(values, [0.25, 0.5, 0.75]), rtol=1e-14)
        assert_allclose([column["mean"], column["sd"]], [values.mean(), values.std(ddof=1)])
    both = kept.drop_nulls("b")
    r = pytest.approx(np.corrcoef(both["a"] - 1e9, both["b"])[0, 1], rel=1e-7)
    assert found["correlations"]["a"] == {"a": 1, "b": r, "k": None}


def test_long_columns_are_sampled_and_say_so(cli, rows, monkeypatch, request):
    for module in ("summaries.quartiles", "profile"):
        monkeypatch.setattr(f"olscli.sampling.{module}.EXACT", 500)
    found = cli.json("describe", cli.write(rows.sort("a")))
    ranks = [(rows["a"] < value).mean() for value in quartiles(found["columns"]["a"])]
    assert_allclose(ranks, [0.25, 0.5, 0.75], atol=0.01)
    assert found["columns"]["rare"]["median"] == rows["rare"].median()
    assert "'a', 'b', 'k' are approximate" in found["notes"][0]["message"]
    request.getfixturevalue("small_batches")
    assert quartiles(cli.json("describe", "d.csv")["columns"]["b"]) == quartiles(
        found["columns"]["b"]
    )


def test_what_a_fit_would_refuse_is_noted(cli):
    path = cli.write("x,g\n1,Male\n-999,male\n3,Male\n4,Female\n")
    assert [n["code"] for n in cli.json("describe", path)["notes"]] == [
        "missing_code",
        "similar_levels",
    ]
    merged = cli.json("describe", path, "--spellings", "merged")
    assert merged["columns"]["g"]["most_common"] == {"Male": 3, "Female": 1}


def test_no_rows_and_row_numbers(cli):
    path = cli.write("x,d\n1,2024-01-01\n2,2024-01-03\n9,2025-01-01\n")
    assert cli.json("describe", path, "--where", "x > 99")["columns"]["x"]["median"] is None
    assert (
        cli.json("describe", path, "--where", "row() < 3")["columns"]["d"]["median"] == "2024-01-02"
    )


def test_an_unreadable_condition_is_refused(cli):
    path = cli.write("x,y\n1,1\n2,2\n3o,3\n")
    assert "line 4" in cli.refusal("describe", path, "--column", "y", "--where", "x > 1")
