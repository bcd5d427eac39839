"""What is timed, and beside which peers."""

from typing import NamedTuple

TEN = ",".join(f"x{number}" for number in range(1, 11))
MANY = ",".join(f"x{number}" for number in range(1, 501))


class Job(NamedTuple):
    name: str
    file: str
    peers: str  # separated by spaces; "fit" is olscli's own fit of the same model
    x: str = "x1"
    y: str = "y"
    effects: str = "-"
    errors: str = "classical"  # robust, or the clusters
    by: str = "-"
    command: str = "fit"
    options: str = "--json"
    piped: bool = False
    tolerance: float = 1e-7
    once: bool = False  # a peer takes a minute or more


def _commands(file: str, label: str, x: str) -> list[Job]:
    at = ",".join(f"{name}=1" for name in x.split(","))
    jobs = [
        ("explain", ""),
        ("check", ""),
        ("plot", ""),
        ("predict", f"--at {at}"),
        ("predict", "--format csv"),
        ("compare", ""),
    ]
    return [
        Job(
            f"{command}{' rows' * ('csv' in options)}, {label}",
            file,
            "fit",
            x,
            command=command,
            options=options,
        )
        for command, options in jobs
    ]


SUITES = {
    "headline": [
        Job("526 rows", "small.csv", "statsmodels fixest lm gretl", options=""),
        Job("one x", "large.csv", "duckdb fixest pyfixest parsing"),
        Job("ten x", "large.csv", "fixest parsing", TEN),
        Job("ten x, Parquet", "large.parquet", "statsmodels parsing", TEN),
        Job("ten x, robust", "large.csv", "fixest parsing", TEN, errors="robust"),
        Job("ten x, 1,000 clusters", "large.csv", "fixest parsing", TEN, errors="g"),
        Job(
            "two x, two effects, clusters",
            "large.csv",
            "fixest pyfixest parsing",
            "x1,x2",
            effects="g,h",
            errors="g",
            tolerance=1e-6,
        ),
        Job("1,000 groups", "large.csv", "data.table duckdb parsing", by="g"),
    ],
    "interfaces": [
        Job("20 rows", "tiny.csv", "fixest lm gretl", options=""),
        Job("pipe", "large.csv", "fixest", piped=True),
        Job("pipe, ten x, robust", "large.csv", "fixest", TEN, errors="robust", piped=True),
        Job("gzip", "large.csv.gz", "fixest duckdb"),
        Job("200 files", "parts", "fixest parsing"),
        Job("one x, Parquet", "large.parquet", "statsmodels duckdb parsing"),
        Job("100,000 groups, JSON", "large.csv", "data.table parsing", by="h"),
        Job("100,000 groups, CSV", "large.csv", "data.table", by="h", options="--format csv"),
        Job("100,000 groups, table", "large.csv", "data.table", by="h", options=""),
    ],
    "shapes": [
        Job("10M rows, 4 columns", "narrow.csv", "fixest parsing"),
        Job("100M rows, 4 columns", "huge.csv", "fixest parsing"),
        Job("500 regressors", "regressors.csv", "fixest parsing", MANY, once=True),
        Job("2,000 unused columns", "unused.csv", "fixest parsing"),
        Job("long text fields", "text.csv", "fixest parsing"),
        Job("30% missing", "missing.csv", "fixest parsing"),
        Job("semicolons, decimal commas", "european.csv", "fixest parsing"),
        Job("all quoted, CRLF", "quoted.csv", "fixest parsing"),
        Job("log y, log x", "awkward.csv", "fixest parsing", "log(size)", "log(price)"),
        Job("category of 500 levels", "awkward.csv", "fixest-absorbing parsing", "x1,level"),
        Job("a million clusters", "awkward.csv", "fixest parsing", "x1,x2", errors="million"),
        Job("two-way clusters", "awkward.csv", "fixest parsing", "x1,x2", errors="g,h"),
        Job(
            "badly connected effects",
            "awkward.csv",
            "fixest parsing",
            "x1,x2",
            effects="worker,firm",
            tolerance=1e-4,
            once=True,
        ),
        Job("ill-conditioned", "awkward.csv", "fixest parsing", "x1,twin", tolerance=1e-2),
        Job("near-perfect fit", "awkward.csv", "fixest parsing", y="exact", tolerance=1e-5),
    ],
    "commands": [
        *_commands("small.csv", "526 rows", "x1"),
        *_commands("large.csv", "one x", "x1"),
        *_commands("large.csv", "ten x", TEN),
        Job("describe, 526 rows", "small.csv", "fit", command="describe", options=""),
        Job("describe, 13 columns", "large.csv", "fit", TEN, command="describe", options=""),
        Job(
            "4,000 samples of 1,000",
            "small.csv",
            "simulate fit",
            command="simulate",
            options="--n 1000 --json",
            tolerance=0.01,
        ),
        Job(
            "10,000 permutations",
            "trial.csv",
            "permute fit",
            "d",
            command="ate",
            options="--permutations 10000 --json",
        ),
    ],
}
