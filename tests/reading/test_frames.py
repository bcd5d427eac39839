import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from olscli.errors import DataError, UsageError
from olscli.reading.dataset import Dataset
from olscli.reading.values.kinds import Field, Kind
from olscli.spec import Data, Reading


def read(*data, name="v", **options):
    """A column's kind, and its values as a model would see them."""
    dataset = Dataset.read(Data(data, Reading(**options)), [], lambda dataset: dataset)
    field = Field(name, dataset.kinds([name])[name])
    batches = dataset.map([field], lambda batch: batch.frame[field.id].to_list())
    return field.kind, [value for batch in batches for value in batch]


NUMBERS = Kind.NUMBER, [1, None, 3]
DAYS = Kind.DATE, [1, None, 31]
WORDS = Kind.TEXT, ["a", None, "b"]
CODES = Kind.TEXT, ["1", None, "3"]
STAMPS = pd.to_datetime(["1970-01-02", None, "1970-02-01"])
COLUMNS = [
    ([1, None, 3], NUMBERS),
    ((1, float("nan"), 3.0), NUMBERS),
    ([np.int8(1), pd.NA, Decimal(3)], NUMBERS),
    ([1, "NA", "3"], NUMBERS),
    (range(3), (Kind.NUMBER, [0, 1, 2])),
    (np.array([1, np.nan, 3], ">f4"), NUMBERS),
    (np.ma.array([1, 2, 3], mask=[0, 1, 0]), NUMBERS),
    (pd.array([1, None, 3], "Int32"), NUMBERS),
    (pd.array([1, None, 3], "double[pyarrow]"), NUMBERS),
    (pd.to_timedelta([24, None, 72], "h"), NUMBERS),
    ([timedelta(1), None, timedelta(3)], NUMBERS),
    (pd.array([True, None, False], "boolean"), (Kind.BOOLEAN, [1, None, 0])),
    (["a", np.nan, "b"], WORDS),
    (np.array(["a", "", "b"]), WORDS),
    (pd.Series(["a", None, "b"]), WORDS),
    (pd.Series(["a", None, "b"], dtype=object), WORDS),
    (pd.Categorical([1, None, 3]), CODES),
    (pl.Series(["1", None, "3"], dtype=pl.Enum(["3", "1"])), CODES),
    (pd.cut([1, np.nan, 5], [0, 2, 6]), (Kind.TEXT, ["(0, 2]", None, "(2, 6]"])),
    ([uuid.UUID(int=15 << 124)] * 3, (Kind.TEXT, ["f0000000-0000-0000-0000-000000000000"] * 3)),
    ([date(1970, 1, 2), pd.NaT, datetime(1970, 2, 1)], DAYS),
    (list(STAMPS), DAYS),
    (STAMPS.to_numpy("M8[D]"), DAYS),
    (STAMPS.to_period("D"), DAYS),
    (STAMPS.tz_localize("UTC").tz_convert("+05:30"), DAYS),
]


@pytest.mark.parametrize(("values", "expected"), COLUMNS)
def test_a_column_keeps_its_type(values, expected):
    assert read({"v": values}) == expected
    frame = pl.DataFrame if isinstance(values, pl.Series) else pd.DataFrame
    assert read(frame({"v": values})) == expected


def test_a_stored_number_is_not_read_again_as_text():
    assert read({"v": [1.125, "2,5"]}) == (Kind.NUMBER, [1.125, 2.5])


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_frames_are_read_in_batches_and_name_their_rows(make, small_batches):
    assert read(make({"u": [0] * 900, "v": range(900)}))[1] == list(range(900))
    with pytest.raises(DataError, match="the data frame, row 1201: '12o'"):
        read(make({"v": ["1"] * 1200 + ["12o"]}))


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"v": [5, 6], "u": ["a", "b"], 7: [1, 2]}).set_index(["u", "v"])
    assert (read(frame)[1], read(frame, name="7")[1]) == ([5, 6], [1, 2])


def test_frames_and_paths_go_together(cli):
    assert read({"v": [1]}, Path(cli.write("v\n2\n")), pl.LazyFrame({"v": [3]}))[1] == [1, 2, 3]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (np.ones((3, 2)), "not 'ndarray'"),
        (None, "not 'NoneType'"),
        ({}, "no columns"),
        ({"v": 3}, "must be a list"),
        ({"v": "abc"}, "must be a list"),
        ({"v": [1, 2], "u": [1]}, "'u' has 1 value, but 'v' has 2"),
        ({"v": pd.Series([1, 2]), "u": pd.Series([1, 2], [1, 0])}, "indexes differ"),
    ],
)
def test_what_is_no_table_is_refused(data, words):
    with pytest.raises(UsageError, match=words):
        read(data)


def test_options_for_text_are_refused():
    with pytest.raises(UsageError, match="--sep does not apply to the data frame"):
        read({"v": [1]}, sep=";")
