import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from olscli.cli.app import run

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    """olscli, run in this process and in an empty folder."""

    def __init__(self, capture):
        self.capture = capture

    def __call__(self, *arguments):
        status = run([str(argument) for argument in arguments])
        out, err = self.capture.readouterr()
        return Outcome(status, out.decode(), err.decode())

    def text(self, *arguments):
        outcome = self(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

    def refusal(self, *arguments, status=1):
        outcome = self(*arguments)
        assert (outcome.status, outcome.out) == (status, ""), outcome.err
        return outcome.err

    def write(self, content, name="d.csv"):
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        if isinstance(content, dict | pl.DataFrame):
            frame = pl.DataFrame(content)
            frame.write_parquet(name) if name.endswith(".parquet") else frame.write_csv(name)
        else:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def fit(self, content, *arguments, name="d.csv"):
        named = {"-f", "--y"} & set(arguments)
        model = () if named else ("--y", "y", "--x", "x")
        return self.json("fit", self.write(content, name), *model, *arguments)

    def table(self, fit):
        """Estimates and standard errors, as an array."""
        found = fit["coefficients"].values()
        return np.array([[c["estimate"], c["std_error"]] for c in found], float)


@pytest.fixture
def cli(capsysbinary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    return Cli(capsysbinary)


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a few thousand rows take the path of a large file: chunks, threads and the spool."""
    for name, value in {
        "reading.text.chunks.CHUNK_BYTES": 4_000,
        "reading.text.chunks.TAIL_BYTES": 500,
        "reading.text.chunks.HEAD_BYTES": 4_000,
        "reading.formats.jsonlines.CHUNK_BYTES": 4_000,
        "reading.formats.columnar.BATCH_CELLS": 600,
        "sampling.spool.MEMORY_BYTES": 2_000,
        "sampling.ordering.BUCKET_CELLS": 1_000,
        "reading.text.parsing.FEW_CELLS": 0,
        "stats.moments._CHEAP": 0,
        "stats.moments._EXACT_CELLS": 20,
        "stats.solve._CHEAP": 0,
        "stats.solve._BATCH_CELLS": 20,
        "stats.crossing._TABLE_SIZE": 50,
        "stats.crossing._UNSORTED_BYTES": 100,
        "stats.crosstab._CHUNK": 200,
        "stats.crosstab._DENSE_CELLS": 0,
        "stats.effects._CHUNK": 200,
        "stats.sparse._PENDING": 500,
        "estimation.absorb._SPELT_OUT": 0,
        "estimation.meat._CELLS": 1_000,
        "estimation.meat._ENTRIES": 2_000,
        "estimation.meat._FEW_LEVELS": 10,
    }.items():
        monkeypatch.setattr(f"olscli.{name}", value)


@pytest.fixture(params=["whole", "in batches"])
def any_batches(request):
    if request.param == "in batches":
        request.getfixturevalue("small_batches")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def wages():
    return ROOT / "sample_data/wages.csv"


@pytest.fixture(scope="session")
def panel():
    return ROOT / "tests/reference/panel.csv"


@pytest.fixture(scope="session")
def r():
    return json.loads((ROOT / "tests/reference/r.json").read_text())


@pytest.fixture(scope="session")
def program():
    return [sys.executable, "-m", "olscli"]
