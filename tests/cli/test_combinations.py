"""Every option combines with every other, or is refused with a reason."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

COMMANDS = [
    *("fit", "fit --by g --standardize", "fit --by d --by g --test a=0", "fit --vcov"),
    *("explain", "check", "check --time t", "compare", "compare --forms"),
    *("plot", "plot --kind means", "plot --kind residuals", "plot --kind qq"),
    *("predict", "predict --intervals", "predict --new d.csv", "predict --at a=1"),
    *("ate --treatment d --permutations 20", "ate --treatment g --control p --by d"),
]
TERMS = ["a", "a^2", "g", "d", "a:g", "a*d", "C(f)", "same", "I(2*a)", "log(w + 1)", "flag", "day"]
OPTIONS = [
    *("--log-y", "--log-x", "--model no-intercept", "--weights w", "--where a>1", "--ref g=q"),
    *("--absorb f", "--absorb d", "--cluster f", "--cluster g", "--robust", "--se hc3"),
    *("--se hac", "--se hac --time t", "--json", "--format latex", "--format csv"),
]


def table(rows):
    rng = np.random.default_rng(rows)
    a = rng.integers(1, 9, rows)
    return pl.DataFrame(
        {
            "y": rng.exponential(size=rows) + a,
            "exact": 2 * a,
            "same": [3] * rows,
            "a": a,
            "d": rng.integers(2, size=rows),
            "g": rng.choice(list("pqr"), rows),
            "f": rng.integers(5, size=rows),
            "w": rng.integers(4, size=rows),
            "t": rng.permutation(rows),
            "flag": rng.random(rows) < 0.5,
            "day": pl.Series(rng.integers(19_000, 19_900, rows)).cast(pl.Date),
        }
    )


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=25)
@given(
    rows=st.sampled_from([60, 60, 12, 4, 2, 1]),
    y=st.sampled_from(["y", "y", "exact", "same"]),
    terms=st.lists(st.sampled_from(TERMS), max_size=3, unique=True),
    options=st.lists(st.sampled_from(OPTIONS), max_size=3, unique=True),
)
def test_an_answer_or_a_reason(cli, command, rows, y, terms, options):
    model = ["--y", y, *(f"--x={term}" for term in terms), *" ".join(options).split()]
    outcome = cli(*command.split(), cli.write(table(rows)), *model)
    if outcome.status:
        assert outcome.err.startswith("Error: ") and not outcome.out
    else:
        assert outcome.out and "nan" not in outcome.out.lower().split()
