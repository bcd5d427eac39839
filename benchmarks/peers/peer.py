"""The Python peers. They take peer.R's arguments, and print what it does."""

import os
import re
import sys

tool, file, y, xs, effects, errors, by = sys.argv[1:]
x = xs.split(",")
clusters = [] if errors in ("classical", "robust") else errors.split(",")
used = re.findall(r"\w+\b(?!\()", ",".join([y, xs, effects, by, *clusters]))
used = list(dict.fromkeys(used))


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
    return fit.params[x[0]], fit.bse[x[0]]


def pyfixest():
    from pyfixest import feols

    formula = f"{y} ~ {' + '.join(x)}" + f" | {effects.replace(',', '+')}" * (effects != "-")
    vcov = (
        {"CRV1": "+".join(clusters)}
        if clusters
        else {"classical": "iid", "robust": "hetero"}[errors]
    )
    fit = feols(formula, table(), vcov=vcov, lean=True, copy_data=False, store_data=False)
    return fit.coef()[x[0]], fit.se()[x[0]]


def duckdb():
    """Not a full peer: one x, and no standard errors."""
    from duckdb import sql

    pair = f"{y}, {xs}".replace("log(", "ln(")
    grouping = f"group by {by} order by {by}" * (by != "-")
    query = (
        f"select regr_slope({pair}), regr_intercept({pair}), regr_r2({pair}) from '{file}' "
        f"{grouping}"
    )
    return sql(query).fetchall()[0][:1]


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


print(*{f.__name__: f for f in (statsmodels, pyfixest, duckdb, parsing)}[tool]())
