import datetime as dt
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import olscli
from olscli.render import charts
from olscli.render.did import did_pictures
from olscli.render.picture import Axis, axis_over
from olscli.render.plot import plot_pictures
from olscli.render.ticks import ticks

SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


def inside(text):
    """The rows of a chart, right of its axis."""
    return re.findall(r"(?m)^[^│┤]*[│┤](.*)$", text)


@pytest.mark.parametrize("kind", ["scatter", "means", "residuals", "qq"])
def test_a_few_points_are_all_seen(cli, kind):
    cli.write("y,x\n1,1\n3,2\n2,4\n7,5\n")
    assert "".join(inside(cli.text("plot", "d.csv", "y ~ x", "--kind", kind))).count("o") == 4


@pytest.mark.parametrize(
    ("ending", "options"),
    [("png", ["--by", "g"]), ("svg", ["--kind", "coefficients"]), ("pdf", ["--kind", "qq"])],
)
def test_figures(cli, ending, options):
    cli.write("$\\y$,x,g\n1,1,a\n3,2,a\n2,4,a\n7,5,b\n2,2,b\n1,1,c\n")
    assert not cli.text("plot", "d.csv", "-y", "$\\y$", "-x", "x", *options, "-o", f"f.{ending}")
    assert Path(f"f.{ending}").read_bytes().startswith(SIGNATURES[ending])


@pytest.mark.parametrize(("ascii_only", "colour"), [(False, False), (False, True), (True, False)])
@pytest.mark.parametrize("width", [40, 80])
def test_the_line_crosses_a_crowd_unbroken(ascii_only, colour, width):
    x, y = np.random.default_rng(0).uniform(size=(2, 9_000))
    (picture,) = plot_pictures(olscli.plot({"x": x, "y": y}, "y ~ x"))
    text = charts.draw(picture, width, ascii_only, colour)
    assert (text.isascii(), "\x1b" in text) == (ascii_only, colour)
    lines = re.sub(r"\x1b\[\d+m", "", text).splitlines()
    assert max(map(len, lines)) <= width
    columns = {
        m.start() for line in lines for m in re.finditer("[*\u2580-\u2590\u2596-\u259f]", line)
    }
    assert len(columns) == max(columns) - min(columns) + 1 > 0.8 * width


def test_a_point_stands_by_its_ticks():
    plot = olscli.plot({"x": [0, 10, 20, 40], "y": [0, 200, 100, 400]}, "y ~ x")
    lines = str(plot).splitlines()
    row = next(line for line in lines if " 200 ┤" in line)
    under = next(line for line in lines if re.fullmatch(r" +0 +5 +10 .*", line))
    assert row.index("o") == under.index("10")


@given(st.floats(-1e12, 1e12), st.floats(1e-9, 1e12))
def test_ticks_are_enough_and_say_their_values(low, span):
    axis = axis_over("", [low, low + span])
    found = ticks(axis, 9)
    assert 3 <= len(found) <= 9
    for value, label in found.items():
        assert float(label) == value
        assert value == pytest.approx(np.clip(value, axis.low, axis.high), rel=1e-15)


@pytest.mark.parametrize(
    ("days", "first", "label"),
    [
        (7000, dt.datetime(2025, 1, 1), "2025"),
        (400, dt.datetime(2024, 3, 1), "2024-03"),
        (4, dt.datetime(2024, 2, 28), "2024-02-28"),
        (0.2, dt.datetime(2024, 2, 27, 5), "2024-02-27 05:00"),
    ],
)
def test_dates_are_labelled_as_dates(days, first, label):
    def day(moment):
        return (moment - dt.datetime(1970, 1, 1)) / dt.timedelta(1)

    start = day(dt.datetime(2024, 2, 27, 4, 30))
    at, text = next(iter(ticks(Axis("", start, start + days, dates=True), 7).items()))
    assert (at, text) == (pytest.approx(day(first), abs=1e-6), label)


def test_a_column_of_dates_has_an_axis_of_dates(cli):
    cli.write("y,day,w\n1,2020-01-05,1\n3,2021-03-01,5\n2,2022-06-30,2\n7,2024-11-11,2\n")
    for formula in ("y ~ day", "y ~ day + w", "day ~ y"):
        assert re.search(r"\b2022\b", cli.text("plot", "d.csv", formula))


def test_the_event_study_is_measured_from_the_period_before(cli, root):
    options = {"y": "sales", "unit": "shop", "time": "year", "cohort": "since"}
    study = olscli.did(root / "sample_data/shops.csv", **options)
    (picture,) = did_pictures(study)
    drawn = {
        x: y for layer in picture.layers for x, y in zip(layer.curve.x, layer.curve.y, strict=True)
    }
    assert drawn == {-1: 0} | {int(t): e.estimate for t, e in study.events.items()}
    assert [rule.at for rule in picture.rules if rule.axis == "x"] == [-0.5]
    assert str(study).count("●") == len(drawn)
    flags = [f"--{name}={value}" for name, value in options.items()]
    cli.text("did", root / "sample_data/shops.csv", *flags, "-o", "events.svg")
    assert "periods since treatment" in Path("events.svg").read_text("utf-8")


def test_names_stay_text_in_a_notebook_and_in_a_file(tmp_path):
    data = {"<b>$y$": [1, 3, 2, 7, 4, 4], "x": [1, 2, 4, 5, 3, 1], "_g": ["a\x1b", "賃"] * 3}
    plot = olscli.plot(data, y="<b>$y$", x=["x", "_g", "x:_g"], title="</svg> & more")
    svg = ElementTree.fromstring(re.search(r"(?s)<svg.*</svg>", plot._repr_html_())[0])
    assert {"<b>$y$", "_g = a\\x1b", "_g = 賃"} <= set(svg.itertext())
    assert "\x1b" not in str(plot)
    plot.save(tmp_path / "f.png")
    assert (tmp_path / "f.png").read_bytes().startswith(SIGNATURES["png"])


def test_the_users_matplotlib_settings_neither_matter_nor_change(tmp_path, root):
    settings = "text.usetex: True\nfont.family: No Such Font\nsavefig.bbox: tight\nbackend: TkAgg\n"
    (tmp_path / "matplotlibrc").write_text(settings)
    script = """
import os, sys, olscli
plot = olscli.plot({"x": [1, 2, 4], "賃": [1, 3, 2]}, x="x", y="賃")
plot.save("f.png")
from matplotlib import rcParams
assert rcParams["text.usetex"] and rcParams["font.family"] == ["No Such Font"]
assert os.environ["MPLBACKEND"] == "nonsense" and "matplotlib.pyplot" not in sys.modules
"""
    environment = os.environ | {"MPLBACKEND": "nonsense", "PYTHONPATH": str(root)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    plain = olscli.plot({"x": [1, 2, 4], "賃": [1, 3, 2]}, x="x", y="賃").export("png")
    assert (tmp_path / "f.png").read_bytes() == plain
