"""Folders, globs and compression: all of the data, and only the data."""

import bz2
import glob
import gzip
import lzma
import os
import sys
from importlib import import_module

import pytest

ZSTD = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
TEXT = b"y,x\n2,1\n4,2\n5,3\n4,4\n7,5\n"
MODEL = ["--y", "y", "--x", "x"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def test_bookkeeping_and_empty_parts_are_skipped(cli):
    for name in ("a.csv", "b.csv", "_temporary/0/a.csv", "_SUCCESS", "_metadata"):
        cli.write(TEXT, f"t/{name}")
    cli.write("", "t/c.csv")
    cli.write(gzip.compress(b""), "t/d.csv.gz")
    for data in (["t"], ["t/**/*"], ["t/**/*.csv*"], glob.glob("t/*")):
        fit = cli.json("fit", *data, *MODEL)
        assert fit["n"] == 10 and "2 empty parts" in fit["notes"][0]["message"]
    assert cli.json("fit", "t/_temporary/0/*", *MODEL)["n"] == 5


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused(cli, log, name):
    cli.write("{}", f"lake/t/{log}")
    files = [cli.write(TEXT, f"lake/t/p=1/{part}.csv") for part in "ab"]
    for data in (["lake"], ["lake/t"], ["lake/t/p=1"], ["lake/t/*/a.csv"], files):
        assert name in cli.refusal("fit", *data, *MODEL)
    assert cli.json("fit", files[0], *MODEL)["n"] == 5


@posix
@pytest.mark.parametrize("data", ["t", "t/*/*.csv"])
def test_links_are_followed_or_refused(cli, data):
    cli.write(TEXT, "t/p=1/a.csv")
    cli.write(TEXT, "far/a.csv")
    os.symlink("../far", "t/p=2")
    assert cli.json("fit", data, *MODEL, "--cluster", "p")["n"] == 10
    os.symlink("p=1", "t/p=3")
    assert "twice" in cli.refusal("fit", data, *MODEL, status=2)
    os.rename("far", "gone")
    assert "t/p=2" in cli.refusal("fit", data, *MODEL)


@posix
def test_a_loop_of_links(cli):
    cli.write(TEXT, "t/a.csv")
    os.symlink(".", "t/again")
    assert "links to a folder that holds it" in cli.refusal("fit", "t", *MODEL)


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda text: bz2.compress(text, 1), lzma.compress, ZSTD.compress]
)
def test_compressed_input_is_whole_or_refused(cli, monkeypatch, pack):
    monkeypatch.setattr("olscli.reading.compression._INPUT_BYTES", 7)
    first, second = pack(TEXT), pack(TEXT[4:] * 300)
    assert cli.fit(first + second)["n"] == 1505
    assert cli.fit(first + bytes(20) + pack(b"") + second + bytes(512))["n"] == 1505
    for damaged in (second[:-3], b"?" + second, second + b"junk"):
        assert "cut off or damaged" in cli.refusal("fit", cli.write(first + damaged), *MODEL)


def test_zstd_long(cli):
    packer = ZSTD.ZstdCompressor(options={ZSTD.CompressionParameter.window_log: 30})
    assert cli.fit(packer.compress(TEXT) + packer.flush())["n"] == 5
