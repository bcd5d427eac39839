"""`predict`'s rows on their way out."""

import io
import json

import polars as pl
import pytest

from olscli.reading.dataset import Dataset
from olscli.sampling import export
from olscli.spec import Data

CELL = "\x1b]0;title\x07\x9b31m"


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def written(cli, write, out):
    path = cli.write(f"x,n\x1bame\n1,{CELL}\n2,plain\n")
    Dataset.read(Data((path,)), [], lambda dataset: write(dataset, [], lambda _: [], [], out))
    return out.getvalue().decode()


@pytest.mark.parametrize("write", [export.write_csv, export.write_json])
def test_a_terminal_gets_no_escape_codes(cli, write):
    text = written(cli, write, Terminal())
    assert "]0;title" in text
    assert text.replace("\n", "").isprintable()


def test_a_file_gets_the_cells_as_they_are(cli):
    assert CELL in written(cli, export.write_csv, io.BytesIO())
    assert json.loads(written(cli, export.write_json, Terminal()))[0]["n\x1bame"] == CELL


@pytest.mark.parametrize(
    ("separator", "mark", "end", "label"),
    [
        (",", ".", "\n", "a b"),
        (";", ",", "\r\n", "a,b"),
        ("\t", ".", "\n", ""),
        (",", ".", "\n", '"a,b"'),
    ],
)
def test_rows_keep_their_own_text(cli, any_batches, separator, mark, end, label):
    rows = [["x", "g", "y"], *([f"{i}{mark}50", label, f"{2 * i + 1}"] for i in range(700))]
    path = cli.write("".join(separator.join(row) + end for row in rows))
    lines = cli.text("predict", path, "-f", "y ~ x").split("\n")[:-1]
    found = [line.rsplit(separator, 2) for line in lines]
    assert [own for own, _, _ in found] == [separator.join(row) for row in rows]
    fitted = [float(value.replace(mark, ".")) for _, value, _ in found[1:]]
    assert fitted == pytest.approx(range(1, 1401, 2))


def test_decimals_keep_their_spelling_if_text_comes_later(cli, small_batches):
    rows = [f"{i % 7}.5,{i},1.50,{i}.25" for i in range(2000)]
    cli.write("\n".join(["y,x,late,clean", *rows, "1.5,1,soon,NA", ""]))
    cli.text("predict", "d.csv", "y ~ x", "-o", "out.parquet")
    found = pl.read_parquet("out.parquet")
    assert found["late"].to_list() == ["1.50"] * 2000 + ["soon"]
    assert found["clean"].to_list() == [i + 0.25 for i in range(2000)] + [None]
