"""A real Dask cluster on loopback, started as the docs say."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl
import pytest
from distributed import Client
from numpy.testing import assert_allclose

pytestmark = pytest.mark.xdist_group("cluster")
DASK = str(Path(sys.executable).with_name("dask"))


@contextmanager
def running(*arguments):
    process = subprocess.Popen(
        [DASK, *arguments, "--host", "127.0.0.1", "--no-dashboard"], stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(address, *arguments):
    return running(
        "worker",
        address,
        "--nthreads",
        "1",
        "--no-nanny",
        "--dashboard-address",
        "127.0.0.1:0",
        *arguments,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(
            running(
                "scheduler",
                "--port",
                "0",
                "--dashboard-address",
                "127.0.0.1:0",
                "--scheduler-file",
                str(file),
            )
        )
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        stack.enter_context(worker(address))
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(1, timeout=60)
        yield address, client


@pytest.fixture
def parts(cli, panel, monkeypatch):
    monkeypatch.setattr("olscli.sampling.remote.PART_ROWS", 50)
    rows = pl.read_csv(panel, null_values="NA").sort("region", descending=True)
    return [cli.write(rows[:70], "a.csv"), cli.write(rows[70:], "b.parquet")]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--x region --weights w --se hc3",
        "--cluster firm --cluster year",
        "--by region --cluster firm",
        "--absorb firm --cluster state --x region",
        "--where a>99|tick<40",
        "--cluster state^year --frequency w",
    ],
)
def test_gives_the_local_answer(cli, cluster, parts, options):
    arguments = ["fit", *parts, "--y", "y", "--x", "a", *options.split()]
    local, remote = cli.json(*arguments), cli.json(*arguments, "--scheduler", cluster[0])
    for ours, theirs in zip(
        *((r if "--by" in options else [r]) for r in (local, remote)), strict=True
    ):
        assert_allclose(cli.table(theirs), cli.table(ours), rtol=1e-10)
        assert (theirs["n"], theirs["rows_dropped"]) == (ours["n"], ours["rows_dropped"])


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("4,-999,a", "", "b.csv, line 3: -999"),
        ("4,5%,a", "", "b.csv, line 3"),
        ("4,2,A", "--cluster g", "'A' (b.csv, line 3)"),
        ("4,2,c", '--where g!="C"', "b.csv, line 3 has 'c'"),
    ],
)
def test_doubts_are_refused_as_they_are_locally(cli, cluster, last, options, message):
    files = [
        cli.write("y,x,g\n1,1,a\n3,2,b\n", "a.csv"),
        cli.write(f"y,x,g\n2,4,b\n{last}\n", "b.csv"),
    ]
    arguments = ["fit", *files, "-f", "y ~ x", *options.split()]
    assert message in cli.refusal(*arguments)
    assert cli.refusal(*arguments, "--scheduler", cluster[0]) == cli.refusal(*arguments)


def test_what_one_worker_finds_holds_for_all(cli, cluster):
    first = cli.write("y,g\n1,\n3,\n", "a.csv")
    second = cli.write("y,g\n2,a\n4,a\n9,b\n", "b.csv")
    remote = cli.json("fit", first, second, "-f", "y ~ g", "--scheduler", cluster[0])
    assert remote["coefficients"]["g[b]"]["estimate"] == pytest.approx(6)


def test_spellings_are_merged_across_workers(cli, cluster):
    first = cli.write("y,g,h\n1,a,7\n3,b,10000000000\n2,b,8\n", "a.csv")
    second = cli.write("y,g,h\n2,B,7.0\n9,A,8\n4,A,x\n", "b.csv")
    arguments = ["fit", first, second, "-f", "y ~ g", "--cluster", "h", "--spellings", "merged"]
    remote = cli.json(*arguments, "--scheduler", cluster[0])
    assert remote["coefficients"]["g[b]"]["estimate"] == pytest.approx(7 / 3 - 14 / 3)
    assert remote["clusters"] == {"h": 4}


def test_a_worker_that_dies_mid_run_changes_nothing(cli, cluster, parts):
    def die_at_first_file():
        from olscli.sampling.remote import Part

        Part.open = lambda part: os._exit(1)

    address, client = cluster
    arguments = ["fit", *parts, "-f", "y ~ a + region", "--robust"]
    with worker(address, "--name", "doomed") as process:
        client.wait_for_workers(2, timeout=60)
        workers = client.scheduler_info()["workers"]
        client.run(
            die_at_first_file, workers=[at for at in workers if workers[at]["name"] == "doomed"]
        )
        remote = cli.json(*arguments, "--scheduler", address)
        assert process.wait(10) == 1
    assert_allclose(cli.table(remote), cli.table(cli.json(*arguments)), rtol=1e-10)


def test_refusals(cli, cluster, parts, monkeypatch):
    arguments = ["fit", *parts, "--scheduler", cluster[0], "-f"]
    assert "in order" in cli.refusal(*arguments, "y ~ a", "--se", "hac", status=2)
    assert "partitioned" in cli.refusal(*arguments, "y ~ a | firm + year", status=2)
    assert "different workers" in cli.refusal(*arguments, "y ~ lag(a)", "--time", "tick", status=2)
    assert "a.csv, line" in cli.refusal(*arguments, "y ~ log(d)")
    monkeypatch.setattr("olscli.sampling.remote.__version__", "0.0.1")
    assert "same version" in cli.refusal(*arguments, "y ~ a")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that only this process sees")
def test_a_file_that_workers_cannot_see(cli, cluster, parts):
    message = cli.refusal("fit", "/proc/self/cwd/a.csv", "-f", "y ~ a", "--scheduler", cluster[0])
    assert "worker cannot see" in message


def test_an_absent_scheduler(cli, parts, monkeypatch):
    monkeypatch.setattr("olscli.sampling.remote._CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:  # Bound but not listening, so nothing else can answer.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "No Dask scheduler" in cli.refusal(
            "fit", *parts, "-f", "y ~ a", "--scheduler", address
        )
