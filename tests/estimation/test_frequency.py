"""With --frequency, every result is that of the data with each row repeated."""

import json
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

ERRORS = [
    *(f"--se {kind}" for kind in ("classical", "hc0", "hc1", "hc2", "hc3")),
    *(f"--cluster g --se {kind}" for kind in ("cluster", "cr2", "cr3")),
    "--cluster g --cluster t",
    "--cluster g --bootstrap 99 --seed 1",
    "--se hac --lags 2",
    "--se dk --time t --lags 1",
]
FORMULAS = [
    "y ~ x + v",
    "y ~ 0 + x",
    "y ~ x * C(d) + I(2 * x)",
    "y ~ x | unit",
    "y ~ x | t",
    "y ~ x + v | unit + t",
    "y ~ v | x ~ z + I(z^2)",
]
# What names the input, or says which of its rows a finding is about.
ABOUT_THE_FILE = {"frequency", "file", "files", "line", "lines"}
LINE = re.compile(r"[Ll]ine \d+")
seeds = st.integers(0, 2**32)
extras = st.lists(st.sampled_from(["--weights w", "--by half", "--where x>-1"]), unique=True)


def write_both(cli, seed):
    """Some units have one row, with a count of 1 or of more. Some rows are incomplete."""
    rng, n = np.random.default_rng(seed), 120
    unit = np.r_[rng.integers(20, size=n - 8), 20:28]
    v, z, u, e = rng.normal(size=(4, n))
    d = pl.DataFrame({"unit": unit, "g": unit % 7, "half": unit % 2, "v": v, "z": z, "x": z + u})
    d = d.with_columns(
        y=pl.Series(9 + z + u + e * (1 + v**2)).scatter([3, 50], None),
        t=rng.integers(5, size=n),
        d=rng.integers(2, size=n),
        w=rng.random(n) + 0.2,
        f=rng.choice([0, 1, 1, 1, 2, 3, 7], n),
    )
    cli.write(d, "counts.csv")
    cli.write(d[np.arange(n).repeat(d["f"])], "rows.csv")


def assert_alike(ours, theirs, path=""):
    if isinstance(theirs, dict):
        assert ours.keys() - ABOUT_THE_FILE == theirs.keys() - ABOUT_THE_FILE, path
        for key in theirs.keys() - ABOUT_THE_FILE:
            assert_alike(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, path)
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, 1e-6, 1e-9), path
    else:
        assert LINE.sub("", str(ours)) == LINE.sub("", str(theirs)), path


def assert_same(cli, seed, command, *arguments):
    """Whether there was a result to compare."""
    write_both(cli, seed)
    counted = cli(command, "counts.csv", *arguments, "--frequency", "f", "--json")
    repeated = cli(command, "rows.csv", *arguments, "--json")
    assert counted.status == repeated.status, counted.err + repeated.err
    if not counted.status:
        ours, theirs = (json.loads(each.out) for each in (counted, repeated))
        assert_alike(ours, theirs)
    return not counted.status


@pytest.mark.parametrize("errors", ERRORS)
def test_fit(cli, errors):
    compared = []

    @settings(max_examples=10, phases=[Phase.generate])
    @given(seeds, st.sampled_from(FORMULAS), extras)
    def check(seed, formula, more):
        options = " ".join([errors, *more, "--vcov --standardize"]).split()
        compared.append(assert_same(cli, seed, "fit", "-f", formula, *options))

    check()
    assert sum(compared) >= 4


@pytest.mark.parametrize("weights", ["", "--weights w"])
@pytest.mark.parametrize(
    "arguments",
    [
        "check -f y~x+v",
        "check -f y~x|unit --cluster g",
        "explain -f y~x+C(d)",
        "explain --y y --x d --robust",
        "predict -f y~x+v --at x=1,v=2",
        "predict -f log(y^2)~x --at x=1 --se hc3",
        "margins -f y~x*v+I(x^2)",
        "compare -f y~x -f y~x+v|unit",
        "ate --y y --treatment d --x x --permutations 99 --seed 1",
        "ate --y y --treatment d --blocks t --by half",
        "ate --y y --treatment half --cluster unit --permutations 99 --seed 1",
    ],
)
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=seeds)
def test_other_commands(cli, arguments, weights, seed):
    assert assert_same(cli, seed, *arguments.split(), *weights.split())
