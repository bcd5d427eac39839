"""What only a real process shows: pipes, signals, terminals and full disks."""

import gzip
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

from olscli import __version__

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
ROWS = b"y,x\n" + b"1,2\n3,5\n4,4\n" * 100_000
MODEL = ["--y", "y", "--x", "x"]


@pytest.fixture
def start(program, cli, tmp_path):
    def started(*arguments, env=(), **settings):
        env = os.environ | {
            "TMPDIR": str(tmp_path),
            "TERM": "xterm",
            "PYTHONIOENCODING": "utf-8",
            **dict(env),
        }
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        return subprocess.Popen([*program, *map(str, arguments)], env=env, **(streams | settings))

    return started


def test_version_and_completion(start):
    assert start("--version").communicate()[0].decode().strip() == f"olscli {__version__}"
    request = {
        "_OLSCLI_COMPLETE": "complete_bash",
        "COMP_WORDS": "olscli fit --clu",
        "COMP_CWORD": "2",
    }
    assert start(env=request).communicate()[0].split() == [b"--cluster"]


@pytest.mark.parametrize("name", ["wages.csv", "wages.parquet"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_equals_a_file(cli, start, wages, name, pack):
    model = ["-f", "wage ~ educ + region", "--cluster", "firm"]
    content = pack(wages.with_name(name).read_bytes())
    assert json.loads(start("fit", *model, "--json").communicate(content)[0]) == cli.json(
        "fit", wages, *model
    )
    assert start("predict", *model).communicate(content)[0].count(b"\n") == 601


@posix
def test_a_named_pipe(start):
    os.mkfifo("pipe")
    process = start("fit", "pipe", *MODEL, "--robust", "--json")
    Path("pipe").write_bytes(ROWS)
    assert json.loads(process.communicate()[0])["n"] == 300_000


def test_a_closed_pipe_ends_quietly(cli, start):
    process = start("predict", cli.write(ROWS), *MODEL)
    assert process.stdout.readline() == b"y,x,fitted,residual\n"
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, b"")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(start, number):
    process = start(
        "predict",
        *MODEL,
        "-o",
        "out.csv",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(ROWS * 3)  # More than a pipe holds, so the run has begun.
    process.stdin.flush()
    process.send_signal(number)
    assert (process.wait(10), process.stdout.read(), os.listdir()) == (130, b"", [])
    assert b"Traceback" not in process.stderr.read()


@posix
@pytest.mark.parametrize(
    ("data", "output", "words"),
    [
        ("-", "out.csv", b"TMPDIR"),
        ("d.csv", "out.csv", b"Cannot write out.csv"),
        ("d.csv", "out.parquet", b"Cannot write out.parquet"),
    ],
)
def test_a_full_disk_leaves_nothing(cli, start, data, output, words):
    import resource

    cli.write(ROWS)
    process = start(
        "predict",
        data,
        *MODEL,
        "-o",
        output,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    errors = process.communicate(ROWS)[1]
    assert (process.returncode, os.listdir()) == (1, ["d.csv"])
    assert words in errors and errors.count(b"\n") == 1


@pytest.mark.parametrize("command", ["fit", "explain", "check", "plot", "fit --help"])
def test_an_ascii_terminal(cli, start, command):
    cli.write("y,é\n1,2\n3,5\n4,4\n9,7\n5,1\n")
    process = start(
        *command.split(), "d.csv", "--y", "y", "--x", "é", env={"PYTHONIOENCODING": "ascii"}
    )
    out = process.communicate()[0]
    assert process.returncode == 0 and out.isascii() and b"?" not in out and b"\\u" not in out


def on_a_terminal(start, *arguments, env=(), feed_after=None):
    ours, theirs = os.openpty()
    process, shown = start(*arguments, env=env, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
            if feed_after and feed_after in shown and not process.stdin.closed:
                process.stdin.write(ROWS)
                process.stdin.close()
    assert process.wait() == 0
    return shown


@posix
def test_colour_only_where_it_is_wanted(start, wages):
    arguments = ["check", wages, "-f", "wage ~ educ"]
    assert b"\x1b[33m" in on_a_terminal(start, *arguments, env={"NO_COLOR": ""})
    plain = on_a_terminal(start, *arguments, env={"NO_COLOR": "1", "LC_ALL": "C"})
    assert plain.isascii() and b"\x1b[33m" not in plain
    assert b"\x1b" not in start(*arguments).communicate()[0]


@posix
def test_a_slow_run_shows_progress(start):
    assert b"n = 300,000" in on_a_terminal(start, "fit", *MODEL, feed_after=b"Starting")
