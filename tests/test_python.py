import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from statsmodels.formula.api import ols

import olscli


@pytest.mark.parametrize(
    "load",
    [
        str,
        lambda path: [path],
        pl.read_csv,
        pl.scan_csv,
        pd.read_csv,
        lambda p: dict(pd.read_csv(p)),
    ],
)
def test_any_kind_of_data(wages, load):
    data = pd.read_csv(wages)
    expected = ols("np.log(wage) ~ educ + region", data).fit(
        cov_type="cluster", cov_kwds={"groups": data["firm"]}
    )
    fit = olscli.fit(load(wages), "log(wage) ~ educ + region", cluster="firm")
    assert fit.coefficients["educ"].std_error == pytest.approx(expected.bse["educ"])


@pytest.mark.parametrize(
    ("command", "keywords", "flags"),
    [
        (
            "fit",
            {"x": ["educ", "region"], "ref": {"region": "west"}},
            "-x educ -x region --ref region=west",
        ),
        ("fit", {"x": "educ", "by": "region", "level": 0.9}, "-x educ --by region --level 0.9"),
        ("explain", {"x": "educ", "log_y": True}, "-x educ --log-y"),
        ("check", {"x": "educ", "top": 5}, "-x educ --top 5"),
        ("plot", {"x": "educ", "kind": "means"}, "-x educ --kind means"),
        (
            "predict",
            {"x": "educ", "at": [{"educ": 8}, {"educ": 9}]},
            "-x educ --at educ=8 --at educ=9",
        ),
        ("compare", {"x": "educ", "forms": True}, "-x educ --forms"),
        ("ate", {"treatment": "female", "control": 0}, "--treatment female --control 0"),
    ],
)
def test_python_and_the_command_line_agree(cli, wages, command, keywords, flags):
    result = getattr(olscli, command)(wages, y="wage", **keywords)
    assert cli.capture.readouterr() == (b"", b"")
    arguments = [command, wages, "-y", "wage", *flags.split()]
    assert result.to_dict() == cli.json(*arguments)
    assert f"{result}\n" == cli.text(*arguments)
    assert "<" in result._repr_html_()


def test_every_command_is_a_function():
    assert all(getattr(olscli, name).__name__ == name for name in olscli.COMMANDS)


def test_rows_come_back_as_a_frame():
    rows = olscli.predict({"y": [1, 3, 5], "x": [0, 1, 2]}, "y ~ x", new={"x": [10, None]})
    assert rows["fitted"].to_list() == [pytest.approx(21), None]


def test_results_are_frozen_and_undefined_numbers_are_nan():
    fit = olscli.fit({"x": [1, 2], "y": [2, 5]})
    assert np.isnan(fit.sigma) and fit.to_dict()["sigma"] is None
    with pytest.raises(AttributeError):
        fit.n = 3


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"x": "nothing"}, olscli.DataError, "no column 'nothing'"),
        ({"clusters": "firm"}, olscli.UsageError, "Try cluster"),
        ({"se": "hc9"}, olscli.UsageError, "not 'hc9'"),
        ({"robust": "no"}, olscli.UsageError, "True or False"),
        ({"weights": ["hours", "educ"]}, olscli.UsageError, "only once"),
        ({"lags": 1.5, "se": "hac"}, olscli.UsageError, "whole number"),
    ],
)
def test_errors_are_typed(wages, keywords, error, words):
    with pytest.raises(error, match=words):
        olscli.fit(wages, y="wage", **keywords)


def test_the_process_is_left_as_it_was(wages):
    script = f"""
import csv, gc, os, signal, sys, threading, warnings
import olscli
assert not {{"numpy", "polars", "typer"}} & set(sys.modules)
import numpy, polars
def state():
    return (gc.get_threshold(), gc.isenabled(), dict(os.environ), csv.field_size_limit(),
            signal.getsignal(signal.SIGTERM), list(warnings.filters), numpy.geterr())
before = state()
str(olscli.fit({str(wages)!r}, "wage ~ educ | firm + year", cluster="firm"))
assert state() == before and "typer" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_blas_has_one_thread_until_the_last_call_ends_even_if_it_fails():
    script = """
import numpy, threadpoolctl
from olscli.blas import one_blas_thread
threadpoolctl.threadpool_limits(3)
def threads():
    print(threadpoolctl.threadpool_info()[0]["num_threads"], end="")
@one_blas_thread
def outer():
    one_blas_thread(threads)()
    threads()
    raise KeyError
try:
    outer()
except KeyError:
    threads()
"""
    unset = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=unset)
    assert (done.stdout, done.stderr) == ("113", "")
