"""What only a real process shows: pipes, signals, terminals and full disks."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import polars as pl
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
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_leaves_nothing(start, name):
    number = getattr(signal, name)
    process = start(
        "predict",
        *MODEL,
        "-o",
        "out.csv",
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    process.stdin.write(ROWS * 3)  # More than a pipe holds, so the run has begun.
    process.stdin.flush()
    process.send_signal(number)
    assert process.wait(10) == 128 + number
    assert (process.stdout.read(), os.listdir()) == (b"", [])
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


@pytest.fixture
def shell(program, cli):
    """A shell command in which "$@" fits y on x."""

    def run(command, data="d.csv"):
        cli.write("y,x\n2,1\n4,2\n5,3\n4,4\n7,5\n")
        arguments = [*program, "fit", data, *MODEL]
        return subprocess.run(["sh", "-c", command, "sh", *arguments], capture_output=True)

    return run


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_writing_keeps_the_old_file(cli, name):
    cli.write("old", "out.csv")
    script = (
        "from olscli.cli.signals import end_on_signals; end_on_signals()\n"
        "from olscli.destination import saving; import hashlib\n"
        "with saving('out.csv') as file: hashlib.pbkdf2_hmac('sha1', b'', b'', 2**31 - 1)"
    )
    process = subprocess.Popen([sys.executable, "-c", script])
    try:
        while len(os.listdir()) == 1 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number := getattr(signal, name))
        assert process.wait(10) == 128 + number
    finally:
        process.kill()
    assert (os.listdir(), Path("out.csv").read_text()) == (["out.csv"], "old")


@posix
@pytest.mark.parametrize("target", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_output_to_a_descriptor_is_appended(cli, shell, target):
    cli.write("kept\n", "log")
    assert shell(f'"$@" --json -o {target}').returncode == 0
    first, _, rest = Path("log").read_text().partition("\n")
    assert (first, json.loads(rest)["n"]) == ("kept", 5)


@posix
def test_closed_streams(shell):
    done = shell('"$@" >&-')
    assert done.returncode == 1 and done.stderr.startswith(b"Error: Cannot write the output")
    assert shell('"$@" -o out.json <&- >&- 2>&-').returncode == 0
    assert json.loads(Path("out.json").read_text())["n"] == 5
    done = shell('"$@" 2>&-', "absent.csv")
    assert (done.returncode, done.stdout) == (1, b"")
    assert shell('"$@" <&-', "-").stderr.startswith(b"Error: Standard input is closed")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_memory_cap(shell):
    done = shell('ulimit -v 200000; "$@"')
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1 and b"195 MB" in done.stderr
    assert shell('ulimit -v 700000; POLARS_MAX_THREADS=2 "$@"').returncode == 0


@posix
@pytest.mark.parametrize("name", ["d.csv", "d.csv.gz", "d.parquet", "d.jsonl"])
def test_more_files_than_descriptors(cli, shell, name):
    frame = pl.DataFrame({"y": [1, 3, 2], "x": [1, 2, 3]})
    text = (frame.write_ndjson() if "json" in name else frame.write_csv()).encode()
    content = frame if "parquet" in name else gzip.compress(text) if "gz" in name else text
    for number in range(150):
        cli.write(content, f"set/{number}{name}")
    done = shell('ulimit -n 64; "$@" --json', "set")
    assert done.stderr == b"" and json.loads(done.stdout)["n"] == 450
