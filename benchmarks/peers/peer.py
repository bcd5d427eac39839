"""The Python peers. They take peer.R's arguments, and print what it does."""

import os
import re
import sys

tool, file, formula, _, by = sys.argv[1:]
y, *x = re.findall(r"\w+", formula)
used = [y, *x]


def table():
    import pandas as pd

    if file.endswith(".parquet"):
        return pd.read_parquet(file, columns=used)
    return pd.read_csv(file, usecols=used, engine="pyarrow" if os.path.getsize(file) > 1e6 else "c")


def statsmodels():
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools import add_constant

    data = table()
    fit = OLS(data[y], add_constant(data[x])).fit()
    names = ["(Intercept)", *x]
    return [("-", *row) for row in zip(names, fit.params, fit.bse, strict=True)]


def duckdb():
    """Not a full peer: one x, and no standard errors."""
    from duckdb import sql

    pair, label = f"{y}, {x[0]}", "'-'" if by == "-" else by
    query = f"select {label}, regr_intercept({pair}), regr_slope({pair}), regr_r2({pair})"
    return [
        (group, term, value, "NA")
        for group, *values in sql(
            f"{query} from '{file}'" + f" group by {by}" * (by != "-")
        ).fetchall()
        for term, value in zip(("(Intercept)", *x), values, strict=False)
    ]


def importing():
    """The floor on a small file: the four libraries that olscli stands on."""
    for name in ("typer", "rich.console", "numpy", "polars"):
        __import__(name)
    return ()


def parsing():
    """The floor: polars parses the columns used, and nothing is fitted."""
    import polars as pl

    if file.endswith(".parquet"):
        frame = pl.scan_parquet(file)
    else:
        european = "european" in file
        frame = pl.scan_csv(
            file,
            separator=";" if european else ",",
            decimal_comma=european,
            null_values="NA" if "missing" in file else None,
        )
    for _ in frame.select(used).collect_batches():
        pass
    return ()


for row in {f.__name__: f for f in (statsmodels, duckdb, importing, parsing)}[tool]():
    print(*row, sep="\t")
