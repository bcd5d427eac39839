import gzip
import sys
from datetime import date, datetime
from importlib import import_module
from pathlib import Path

import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

FRAME = pl.DataFrame({"y": [2.0, 4, 5, 4, 7], "x": [1.0, 2, 3, 4, 5]})
ANSWER = [1, (8 / 75) ** 0.5]
MODEL = ["--y", "y", "--x", "x"]
ZSTD = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "Simulated")
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(
            [
                ["A title"],
                [],
                ["who", "y", "x"],
                *(["a", *r] for r in FRAME.rows()),
                ["Total", 22, 15],
            ]
        ):
            sheet.write_row(number, 1, row)


def parquet_gzip(path):
    FRAME.write_parquet(path)
    Path(path).write_bytes(gzip.compress(Path(path).read_bytes()))


WRITERS = {
    "Parquet": FRAME.write_parquet,
    "Float32 and Decimal": FRAME.cast({"y": pl.Float32, "x": pl.Decimal(9, 2)}).write_parquet,
    "numbers as text": FRAME.cast(pl.String).write_parquet,
    "dates": FRAME.with_columns(x=pl.date(2024, 1, pl.col("x").cast(int))).write_parquet,
    "gzipped Parquet": parquet_gzip,
    "Arrow IPC": FRAME.write_ipc,
    "Arrow stream": FRAME.write_ipc_stream,
    "JSON Lines": FRAME.write_ndjson,
    "zstd": lambda path: Path(path).write_bytes(ZSTD.compress(FRAME.write_csv().encode())),
    "Excel": workbook,
    "Stata": lambda path: pyreadstat.write_dta(FRAME, path),
    "SPSS": lambda path: pyreadstat.write_sav(FRAME, path),
    "SAS transport": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_format_is_told_by_content(cli, name):
    WRITERS[name]("data")
    assert_allclose(cli.table(cli.json("fit", "data", *MODEL))[1], ANSWER)
    assert len(cli.text("predict", "data", *MODEL).splitlines()) == 6


@pytest.mark.parametrize(
    "name", ["Parquet", "gzipped Parquet", "Arrow IPC", "zstd", "Excel", "Stata"]
)
def test_a_cut_off_file_is_refused(cli, name):
    WRITERS[name]("data")
    cli.write(Path("data").read_bytes()[: -30 if name != "Stata" else -60], "data")
    assert "data" in cli.refusal("fit", "data", *MODEL)


def test_a_missing_extra_is_named(cli, monkeypatch):
    workbook("d.xlsx")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert 'pip install ".[formats]"' in cli.refusal("fit", "d.xlsx", *MODEL)


def test_sheets(cli):
    workbook("d.xlsx")
    assert cli.json("describe", "d.xlsx", "--sheet", "data")["rows"] == 5
    assert "'About', 'Data'" in cli.refusal("describe", "d.xlsx", "--sheet", "other")


def test_json_lines_report_their_own_line(cli, small_batches):
    text = '{"y": 1, "x": NaN}\n\n' + '{"y": 1, "x": 2}\n' * 900
    assert "line 903: 'a'" in cli.refusal("fit", cli.write(text + '{"x": "a"}\n'), *MODEL)
    assert "line 903: this is not" in cli.refusal("fit", cli.write(text + '{"x": 1,\n'), *MODEL)


def test_several_files_are_matched_by_name(cli):
    cli.write(FRAME[:2], "parts/a[1].csv")
    cli.write("Title\nX;other;Y\n3,0;a;5\n", "parts/b.csv")
    cli.write(FRAME[3:].select("x", "y"), "parts/c.parquet")
    cli.write("", "parts/_SUCCESS")
    for data in (["parts"], ["parts/*.*"], ["parts/a[1].csv", "parts/b.csv", "parts/c.parquet"]):
        assert_allclose(cli.table(cli.json("fit", *data, *MODEL))[1], ANSWER)
    message = cli.refusal("fit", "parts", cli.write("y,z\n1,2\n"), *MODEL)
    assert "do not match" in message and "d.csv has no column 'x'" in message


def test_a_partitioned_folder_gives_its_keys(cli):
    for y, x in FRAME.cast(pl.Int64).rows():
        cli.write({"y": [y]}, f"set/x={x}/part.parquet")
    assert_allclose(cli.table(cli.json("fit", "set", *MODEL))[1], ANSWER)


def test_describe(cli, small_batches):
    frame = pl.DataFrame(
        {
            "x": [None if i % 10 == 0 else 1e9 + i for i in range(900)],
            "word": ["a", "b", "a"] * 300,
            "day": [date(2024, 1, 1), date(2024, 1, 3)] * 450,
            "flag": [True, False, False] * 300,
        }
    )
    found = cli.json("describe", cli.write("Title\n" + frame.write_csv(separator=";")))
    x, word, day, flag = found["columns"].values()
    assert [x[key] for key in ("n", "missing", "min")] == [810, 90, 1e9 + 1]
    assert_allclose(
        [x["mean"], x["sd"], flag["mean"]], [1e9 + 450, (frame["x"] - 1e9).std(), 1 / 3], rtol=1e-12
    )
    assert (word["most_common"], datetime.fromisoformat(day["mean"]).day) == (
        {"a": 600, "b": 300},
        2,
    )
    assert (found["read"]["separator"], found["read"]["header_line"]) == ("semicolon", 2)


def test_describe_reports_what_fit_would_refuse(cli):
    found = cli.json("describe", cli.write("a,a,b\n1,2,3\n4,5,12o\n7,8,9\n"))
    assert list(found["columns"]) == ["a (column 1)", "a (column 2)", "b"]
    assert "line 3: '12o'" in found["notes"][0]["message"]
    assert cli.table(cli.json("fit", "d.csv", "--y", "a (column 2)"))[0, 0] == 5


def test_a_condition_means_the_float32_that_was_stored(cli):
    frame = pl.DataFrame({"y": pl.Series([0.2, 0.4, 0.9], dtype=pl.Float32)})
    assert cli.fit(frame, "--y", "y", "--where", "y <= 0.4", name="d.parquet")["n"] == 2


def test_values_that_csv_lacks_are_spelt_out(cli):
    cli.write({"y": [1.0, 3.0], "list": [[1], [2]], "bytes": [b"a", b"b"]}, "d.parquet")
    assert cli.text("predict", "d.parquet", "--y", "y").splitlines()[1] == "1.0,[1],61,2.0,-1.0"


def test_na_among_codes_is_noticed_across_files(cli):
    for region in ("EU", "NA"):
        cli.write({"y": [1, 2]}, f"set/x={region}/part.parquet")
    assert "--no-default-na" in cli.refusal("fit", "set", *MODEL)
