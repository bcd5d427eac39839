import json
import os
import stat
import sys
import threading
from pathlib import Path

import pytest
import typer

from olscli.cli import app
from olscli.destination import saving
from olscli.errors import OlsError
from olscli.temporary import temporary_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
ROWS = {"y": [2, 4, 5, 4, 7], "x": [1, 2, 3, 4, 5]}
FIT = ["fit", "d.csv", "--y", "y", "--x", "x"]


def save(path):
    with saving(path) as file:
        file.write(b"new")


def test_a_read_only_file_is_refused(cli):
    cli.write(ROWS)
    os.chmod(cli.write("old", "out.json"), 0o444)
    assert "out.json is read-only" in cli.refusal(*FIT, "-o", "out.json")
    assert Path("out.json").read_text() == "old"


def test_owner_and_mode_are_kept(cli):
    os.chmod(cli.write("old", "out"), 0o640)
    os.utime("out", (0, 0))
    owner = (1234, 4321) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown("out", *owner)
    save(Path("out"))
    found = os.stat("out")
    assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (*owner, 0o640)
    assert found.st_mtime > 0 and Path("out").read_text() == "new"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_are_kept_and_a_failure_loses_nothing(cli, link):
    link(cli.write("old", "out"), "link")
    with pytest.raises(ZeroDivisionError), saving("link") as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert (sorted(os.listdir()), Path("out").read_text()) == (["link", "out"], "old")
    save("link")
    assert Path("out").read_text() == "new"


def test_a_named_pipe_is_written_through(cli):
    cli.write(ROWS)
    os.mkfifo("pipe")
    heard = []
    thread = threading.Thread(target=lambda: heard.append(Path("pipe").read_text()), daemon=True)
    thread.start()
    cli.text(*FIT, "--json", "-o", "pipe")
    thread.join(10)
    assert json.loads(heard[0])["n"] == 5 and Path("pipe").is_fifo()


def test_a_tmpdir_that_cannot_be_used(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with pytest.raises(OlsError, match=r"absent: No such file.*TMPDIR"):
        temporary_file()


def test_a_commands_own_status_is_returned(monkeypatch):
    def fails():
        raise typer.Exit(3)

    (command := typer.Typer()).command()(fails)
    monkeypatch.setattr(app, "build", lambda _: command)
    assert app.run([]) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_names_that_are_not_utf8(cli, ending):
    name = os.fsdecode(b"caf\xe9")
    os.rename(cli.write(ROWS, f"d.{ending}"), name)
    assert cli.json("describe", name)["read"]["files"] == ["caf\\xe9"]
    cli.text("fit", name, *FIT[2:], "-o", f"{name}.json")
    assert json.loads(Path(f"{name}.json").read_text())["n"] == 5
    assert "There is no file caf" in cli.refusal("describe", f"{name}.absent")
