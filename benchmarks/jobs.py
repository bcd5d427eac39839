"""What is timed, and beside which peers."""

from typing import NamedTuple

TEN = "y ~ " + " + ".join(f"x{number}" for number in range(1, 11))
MANY = "y ~ " + " + ".join(f"x{number}" for number in range(1, 501))
PANEL = "--unit unit --time year"


class Job(NamedTuple):
    name: str
    file: str
    peers: str  # separated by spaces; "fit" is olscli's own fit of the same model, or of `plain`
    formula: str = "y ~ x1"  # empty if `options` give the model
    errors: str = "classical"  # robust, or the clusters with commas between
    by: str = "-"
    command: str = "fit"  # or "python", for olscli.fit in a script
    options: str = ""
    output: str = "--json"
    theirs: str | None = None  # the peers' formula, if it differs
    plain: str | None = None  # the formula that "fit" takes, if it differs
    piped: bool = False
    tolerance: float = 1e-6  # of an estimate or its error, as a share of the larger of the two
    once: bool = False  # a peer takes a minute or more


def _commands(file: str, label: str, formula: str) -> list[Job]:
    at = ",".join(f"{name}=1" for name in formula[4:].split(" + "))
    jobs = {
        "explain": ("", ""),
        "check": ("", ""),
        "plot": ("", ""),
        "margins": ("", ""),
        "predict": (f"--at {at}", ""),
        "predict rows": ("", "--format csv"),
        "predict rows to Parquet": ("", "--format parquet"),
        "compare": ("", ""),
        "report": ("", "--format html"),
    }
    return [
        Job(
            f"{name}, {label}", file, "fit", formula, command=name.split()[0], options=o, output=out
        )
        for name, (o, out) in jobs.items()
    ]


# fmt: off
SUITES = {
    "headline": [
        Job("526 rows", "small.csv", "statsmodels fixest lm importing", output=""),
        Job("one x", "large.csv", "duckdb fixest parsing"),
        Job("ten x", "large.csv", "fixest parsing", TEN),
        Job("ten x, Parquet", "large.parquet", "statsmodels parsing", TEN),
        Job("ten x, robust", "large.csv", "fixest", TEN, "robust"),
        Job("ten x, 1,000 clusters", "large.csv", "fixest", TEN, "g"),
        Job("two x, two effects, clusters", "large.csv", "fixest", "y ~ x1 + x2 | g + h", "g"),
        Job("1,000 groups", "large.csv", "data.table duckdb", by="g"),
    ],
    "methods": [
        Job("a difference and three lags, 5M rows", "panel.csv", "fixest",
            "diff(y) ~ lag(x1, 1:3)", "unit", options=PANEL, theirs="d(y) ~ l(x1, 1:3)"),
        Job("did, 5M rows", "panel.csv", "fixest", "", "unit", command="did", once=True,
            options=f"--y y --cohort cohort {PANEL}", tolerance=1e-4,
            theirs="y ~ sunab(cohort, year) | unit + year"),
        Job("an instrument, two effects, clusters, 5M rows", "panel.csv", "fixest",
            "y ~ x1 | unit + year | d ~ z", "unit"),
        Job("five outcomes, two effects, clusters", "large.csv", "fixest", "", "g",
            options="-y y -y x3 -y x4 -y x5 -y x6 -x x1 -x x2 --absorb g --absorb h",
            theirs="c(y, x3, x4, x5, x6) ~ x1 + x2 | g + h"),
        Job("CR2, 1M rows in 20 clusters", "million.csv", "fit", "y ~ x1 + x2", "twenty",
            options="--se cr2"),
        Job("9,999 bootstrap draws, the same", "million.csv", "fit", "y ~ x1 + x2", "twenty",
            options="--bootstrap 9999"),
        Job("margins of y ~ x1*x2 + x1^2", "large.csv", "fit", "y ~ x1*x2 + x1^2",
            command="margins"),
    ],
    "cliffs": [
        Job(name, "million.csv", "fit", f"y ~ x1 + C(g){terms}", command=command, options=options,
            output="--format csv", plain="y ~ x1 + C(g)")
        for name, command, terms, options in [
            ("predict --intervals", "predict", "", "--intervals"),
            ("Newey-West", "fit", "", "--se hac"),
            ("an effect of 20 levels", "fit", " | twenty", ""),
            ("one collinear term", "fit", " + I(g < 500)", ""),
        ]
    ],
    "interfaces": [
        Job("pipe", "large.csv", "fixest", piped=True),
        Job("pipe, ten x, robust", "large.csv", "fixest", TEN, "robust", piped=True),
        Job("Python", "large.csv", "fixest", command="python"),
        Job("gzip", "large.csv.gz", "fixest duckdb"),
        Job("200 files", "parts", "fixest parsing"),
        Job("one x, Parquet", "large.parquet", "statsmodels duckdb parsing"),
        Job("100,000 groups, JSON", "large.csv", "data.table", by="h"),
        Job("100,000 groups, CSV", "large.csv", "data.table", by="h", output="--format csv"),
        Job("100,000 groups, table", "large.csv", "data.table", by="h", output=""),
    ],
    "shapes": [
        Job("10M rows, 4 columns", "narrow.csv", "fixest parsing"),
        Job("100M rows, 4 columns", "huge.csv", "fixest", once=True),
        Job("500 regressors", "regressors.csv", "fixest", MANY, once=True),
        Job("2,000 unused columns", "unused.csv", "fixest parsing"),
        Job("long text fields", "text.csv", "fixest parsing"),
        Job("30% missing", "missing.csv", "fixest parsing"),
        Job("semicolons, decimal commas", "european.csv", "fixest parsing"),
        Job("all quoted, CRLF", "quoted.csv", "fixest parsing"),
        Job("log y, log x", "awkward.csv", "fixest", "log(price) ~ log(size)"),
        # Spelling the dummies out would take fixest 40 GB, so it absorbs them.
        Job("category of 500 levels", "awkward.csv", "fixest", "y ~ x1 + level",
            theirs="y ~ x1 | level"),
        Job("a million clusters", "awkward.csv", "fixest", "y ~ x1 + x2", "million"),
        Job("two-way clusters", "awkward.csv", "fixest", "y ~ x1 + x2", "g,h"),
        # fixest counts these effects as connected, which moves its errors.
        Job("badly connected effects", "awkward.csv", "fixest", "y ~ x1 + x2 | worker + firm",
            tolerance=1e-3, once=True),
        Job("ill-conditioned", "awkward.csv", "fixest", "y ~ x1 + twin", tolerance=1e-2),
        Job("near-perfect fit", "awkward.csv", "fixest", "exact ~ x1", tolerance=1e-4),
    ],
    "commands": [
        *_commands("small.csv", "526 rows", "y ~ x1"),
        *_commands("large.csv", "one x", "y ~ x1"),
        Job("check, ten x", "large.csv", "fit", TEN, command="check", output=""),
        Job("describe, 13 columns", "large.csv", "fit", "", command="describe", plain=TEN),
        Job("4,000 samples of 1,000", "small.csv", "simulate", "", command="simulate",
            options="--n 1000", tolerance=0.01),
        Job("10,000 permutations", "trial.csv", "permute", "", command="ate",
            options="--y y --treatment d --permutations 10000"),
    ],
}
# fmt: on
