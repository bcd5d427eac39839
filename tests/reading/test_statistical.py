"""Stata, SPSS and SAS files."""

from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from olscli.reading.formats.detect import open_table
from olscli.reading.sources import find_sources
from olscli.spec import Reading

FRAME = pd.DataFrame({"y": [2.0, 4, 5, 4, 7], "x": [1.0, 2, 3, 4, 5]})
FIT = ["fit", "d", "--y", "y", "--x", "x"]
MOMENT = datetime(2019, 7, 1, 6, 30, 15)


def opened():
    return open_table(find_sources(["d"])[0], Reading(), [])


def cells():
    return opened().head([0], 9).columns[0].to_list()


@pytest.mark.parametrize(
    ("unit", "day"),
    [("tc", "2019-07-01 06:30"), ("td", "1955-03-09"), ("tw", "2019-01-15"), ("tm", "1955-03-01"),
     ("tq", "2019-10-01"), ("th", "2019-07-01")],
)  # fmt: skip
def test_stata_dates_from_pandas(cli, unit, day):
    frame = pd.DataFrame({"t": pd.to_datetime([day, None])})
    frame.to_stata("d", convert_dates={"t": unit}, write_index=False)
    found, missing = cells()
    assert (pd.Timestamp(found), missing) == (pd.Timestamp(day), None)


def since(*start):
    return (MOMENT - datetime(*start)).total_seconds()


@pytest.mark.parametrize(
    ("kind", "display", "stored", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, date(1961, 1, 1)),
        ("dta", "%tC", (since(1960, 1, 1) + 27) * 1000, MOMENT),
        ("dta", "%tcHH:MM", 30 * 3_600_000, timedelta(hours=30)),
        ("dta", "%ty", 2019, 2019),
        ("sav", "MOYR8", since(1582, 10, 14, 6, 30, 15), date(2019, 7, 1)),
        ("sav", "DATETIME20", since(1582, 10, 14), MOMENT),
        ("sav", "TIME8", 30 * 3600, timedelta(hours=30)),
        ("sav", "DOLLAR8", 7, 7),
        ("xport", "YYQ6.", 366, date(1961, 1, 1)),
        ("xport", "E8601DT19.", since(1960, 1, 1), MOMENT),
        ("xport", "TIME8.", 30 * 3600, timedelta(hours=30)),
    ],
)
def test_a_display_format_makes_a_date(cli, kind, display, stored, expected):
    write = getattr(pyreadstat, f"write_{kind}")
    write(pd.DataFrame({"t": [float(stored)]}), "d", variable_format={"t": display})
    assert cells() == [expected]


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels_leave_the_codes(cli, write):
    write(FRAME, "d", variable_value_labels={"x": {1: "coast", 2: "hills"}})
    assert opened().value_labels == {"x": {"1": "coast", "2": "hills"}}
    assert cli.table(cli.json(*FIT))[1, 0] == pytest.approx(1)


def test_a_stata_float_equals_what_was_typed(cli):
    FRAME.assign(z=np.float32([0.1, 0.1, 0.1, 0.1, 0.2])).to_stata("d")
    assert cli.json(*FIT, "--where", "z == 0.1")["n"] == 4


def test_an_old_stata_file_takes_an_encoding(cli):
    pd.DataFrame({"t": ["Омск".encode("cp1251").decode("latin-1")]}).to_stata("d", version=114)
    assert "Омск" in cli.text("describe", "d", "--encoding", "cp1251", "--json")


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_every_row_is_read_or_the_file_is_refused(cli, small_batches, monkeypatch, kind):
    monkeypatch.setattr("olscli.reading.formats.statistical._READ_CELLS", 250)
    getattr(pyreadstat, f"write_{kind}")(pd.concat([FRAME] * 60), "d")
    fit = cli.json(*FIT)
    assert (fit["n"], cli.table(fit)[1, 0]) == (300, pytest.approx(1))
    whole = Path("d").read_bytes()
    for lost in (160, 333):
        cli.write(whole[:-lost], "d")
        assert "cut off" in cli.refusal(*FIT)


def test_a_transport_file_of_two_members(cli):
    pyreadstat.write_xport(FRAME, "d", file_format_version=5)
    whole = Path("d").read_bytes()
    cli.write(whole + whole[240:], "d")
    assert "holds 2 data sets" in cli.refusal(*FIT)
