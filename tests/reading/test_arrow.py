"""Parquet and Arrow files, as pandas and pyarrow write them."""

import subprocess
import sys
import uuid
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from olscli.reading.formats.detect import open_table
from olscli.reading.sources import find_sources
from olscli.spec import Reading

Y = [2, 4, 5, 4, 7]
FIT = ["fit", "d", "--y", "y", "--x", "x"]
either = pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])


def table(x, **others):
    if isinstance(x, pa.Array):
        return pa.table({"y": Y, "x": x, **others})
    return pa.Table.from_pandas(pd.DataFrame({"y": Y, "x": x}))


@either
@pytest.mark.parametrize(
    ("x", "term"),
    [
        (pd.Categorical([1, 1, 2, 2, 2]), "x[2]"),
        (pd.Categorical(list("11222")), "x[2]"),
        (pd.arrays.IntervalArray.from_arrays([0, 0, 2, 2, 2], [2, 2, 6, 6, 6]), "x[(2, 6]]"),
        (pa.array([b"a", b"a", b"b", b"b", b"b"]), "x[b]"),
        (
            pa.array([uuid.UUID(int=n).bytes for n in (1, 1, 2, 2, 2)], pa.uuid()),
            "x[00000000-0000-0000-0000-000000000002]",
        ),
        (pa.array(map(Decimal, "11222"), pa.decimal256(50, 2)), "x"),
    ],
)
def test_categories_and_rare_types(cli, write, x, term):
    write(table(x), "d")
    assert cli.json(*FIT)["coefficients"][term]["estimate"] == pytest.approx(16 / 3 - 3)


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s", "ns"]
)
def test_a_period_is_its_first_moment(cli, frequency):
    periods = pd.period_range("1969-11-20", periods=5, freq=frequency)
    parquet.write_table(table(periods), "d")
    found = open_table(find_sources(["d"])[0], Reading(), []).head([1], 5).columns[1]
    assert (found.to_numpy() == periods.to_timestamp().to_numpy()).all()


def test_pandas_types_need_no_pandas(cli, program):
    parquet.write_table(table(pd.period_range("2020-01", periods=5, freq="M")), "d")
    script = "import sys; from olscli.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    shown = subprocess.check_output([sys.executable, "-c", script, "predict", *FIT[1:]], text=True)
    assert "2020-05-01" in shown and "pandas" not in shown.split()


def test_types_that_polars_lacks_stop_nothing(cli):
    days = pa.array(np.arange(5) * 86_400, pa.timestamp("s", "+05:30"))
    spans = pa.array([(1, 2, 3)] * 5, pa.month_day_nano_interval())
    feather.write_feather(table(days, span=spans, lists=pa.array([[d] for d in days])), "d")
    assert cli.table(cli.json(*FIT))[:, 0] == pytest.approx([2.4, 1])
    assert cli.json("describe", "d")["rows"] == 5


def test_int96_dates_reach_the_year_9999(cli):
    x = pa.array([datetime(9999, 12, day) for day in range(27, 32)])
    parquet.write_table(table(x), "d", use_deprecated_int96_timestamps=True, store_schema=False)
    assert cli.table(cli.json(*FIT))[1, 0] == pytest.approx(1)


@either
def test_repeated_and_dotted_names(cli, write):
    columns = [[0] * 5, Y, [{"b": 1}] * 5, range(5), range(0, 10, 2)]
    write(pa.table(list(map(pa.array, columns)), names=["x", "y", "a", "x", "a.b"]), "d")
    assert "more than one column" in cli.refusal(*FIT)
    assert cli.table(cli.json(*FIT[:-1], "x (column 4)"))[1, 0] == pytest.approx(1)
    assert cli.table(cli.json(*FIT[:-1], "a.b"))[1, 0] == pytest.approx(0.5)


@pytest.mark.parametrize("part", [range(90), range(250, 777), range(990, 1000)])
def test_a_part_is_read_across_row_groups(cli, small_batches, part):
    parquet.write_table(pa.table({"x": range(1000)}), "d", row_group_size=300)
    opened = open_table(find_sources(["d"])[0], Reading(), [])
    opened.part = part
    cells = [piece.load({}, ".") for piece in opened.pieces([0])]
    assert [x for c in cells for x in c.columns[0]] == list(part)
    assert [i - 1 for c in cells for i in c.ids] == list(part)


def test_an_arrow_stream_that_is_cut_between_batches(cli):
    with pa.ipc.new_stream("d", (whole := table(range(5))).schema) as writer:
        writer.write_table(whole, max_chunksize=2)
    assert cli.json(*FIT)["n"] == 5
    with open("d", "r+b") as file:
        file.truncate(file.seek(-8, 2))
    assert "cut off" in cli.refusal(*FIT)
