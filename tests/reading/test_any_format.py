"""The format that data is saved in does not change a result."""

import numpy as np
import pandas as pd
import pyreadstat
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

JSON = {"orient": "records", "date_format": "iso", "double_precision": 15}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.xz": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=37),
    "feather": lambda frame, path: frame.to_feather(path, chunksize=11),
    "jsonl": lambda frame, path: frame.to_json(path, lines=True, **JSON),
    "json": lambda frame, path: frame.to_json(path, **JSON),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "dta": lambda frame, path: frame.to_stata(path, version=118),
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


@settings(max_examples=5)
@given(st.integers(0, 2**32), st.integers(30, 130), st.sampled_from([0, 3, 6]))
def test_every_format_gives_the_least_squares_fit(cli, small_batches, seed, n, places):
    random = np.random.default_rng(seed)
    y, x = random.normal(0, 20, (2, n)).round(places)
    x[random.random(n) < 0.1] = np.nan
    days, group = random.integers(0, 900, n), np.arange(n) % 3
    frame = pd.DataFrame(
        {"y": y, "x": x, "day": pd.to_datetime(days, unit="D"), "g": np.array(list("abc"))[group]}
    )
    kept = ~np.isnan(x)
    design = np.column_stack([np.ones(n), x, days, group == 1, group == 2])
    expected = np.linalg.lstsq(design[kept], y[kept])[0]
    for ending, write in WRITERS.items():
        write(frame, path := f"d.{ending}")
        fit = cli.json("fit", path, "-f", "y ~ x + day + g", "--cluster", "day")
        assert (fit["n"], fit["clusters"]) == (kept.sum(), {"day": len(set(days[kept]))}), ending
        assert_allclose(cli.table(fit)[:, 0], expected, rtol=1e-8, err_msg=ending)
