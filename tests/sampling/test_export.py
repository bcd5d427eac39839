"""`predict`'s rows on their way out."""

import io
import json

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
