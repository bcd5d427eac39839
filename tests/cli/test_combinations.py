"""Which options must combine; and that even senseless ones get an answer or a reason."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

COMMANDS = [
    *("fit", "fit --by g --standardize", "fit --by d --by g --test a=0", "fit --vcov"),
    *("explain", "margins", "check", "check --time t", "compare", "compare --forms"),
    *("plot", "plot --kind means", "plot --kind residuals", "plot --kind qq"),
    *("predict", "predict --intervals", "predict --new d.csv", "predict --at a=1"),
    *("ate --treatment d --permutations 20", "ate --treatment g --control p --by d"),
]
TERMS = ["a", "a^2", "g", "d", "a:g", "a*d", "C(f)", "same", "I(2*a)", "log(w + 1)", "flag", "day"]
OPTIONS = [
    *("--log-y", "--log-x", "--model no-intercept", "--weights w", "--where a>1", "--ref g=q"),
    *("--absorb f", "--absorb d", "--cluster f", "--cluster g", "--robust", "--se hc3"),
    *(
        "--se hac",
        "--cluster f --se cr2",
        "--frequency w",
        "--se hac --time t",
        "--json",
        "--format latex",
        "--format csv",
    ),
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
@settings(max_examples=15)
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


QUESTIONS = {
    "fit": "fit --test ads=0 --estimate 2*ads --standardize",
    "by": "fit --by half",
    "explain": "explain",
    "margins": "margins",
    "check": "check",
    "compare": "compare",
    "plot": "plot",
    "coefficients": "plot --kind coefficients",
    "rows": "predict",
    "intervals": "predict --intervals",
    "ate": "ate --treatment lucky",
    "did": "did --cohort since --unit shop --time year",
}
# Each model option, and the only questions that may refuse it.
MUST_WORK = {
    "--log-y --log-x": "",
    "--x ads^2 --x C(half) --ref half=1": "",
    "--model no-intercept": "ate did",
    "--where year>2014": "",
    "--weights size": "",
    "--frequency size": "",
    "--absorb town": "intervals ate",
    "--absorb half^year --absorb shop": "intervals ate",
    "--robust": "",
    "--se hc3": "did",
    "--cluster town": "",
    "--cluster town --cluster year": "",
    "--cluster town --se cr2": "",
    "--cluster town --se cr3": "",
    "--se hac": "did",
    "--se dk --time year": "did",
    "--x lag(ads) --unit shop --time year": "",
    "--endog cost --instrument rent": "check ate did",
}


@pytest.mark.parametrize("options", MUST_WORK)
def test_what_must_work(cli, root, options):
    rng = np.random.default_rng(0)
    shops = pl.read_csv(root / "sample_data/shops.csv").filter(pl.col("shop") <= 60)
    rent, noise = rng.normal(size=(2, len(shops)))
    lucky, size = rng.integers([0, 1], [2, 4], (len(shops), 2)).T
    cli.write(
        shops.with_columns(
            half=pl.col("shop") % 2, cost=rent + noise, rent=rent, lucky=lucky, size=size
        )
    )
    refused = {}
    for name, question in QUESTIONS.items():
        command, *own = question.split()
        words = options.split()
        if name == "did":  # It has these already.
            words = options.replace("--unit shop", "").replace("--time year", "").split()
        if "--log-x" in words:
            own = [word.replace("ads", "log(ads)") for word in own]
        outcome = cli(command, "d.csv", "--y", "sales", "--x", "ads", *own, *words)
        assert bool(outcome.out) == (outcome.status == 0)
        if outcome.status:
            refused[name] = outcome.err
    assert set(refused) == set(MUST_WORK[options].split()), refused
