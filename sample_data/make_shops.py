"""Simulate shops.csv: a panel of shops that start home delivery in different years.

Delivery raises sales by 2 in its first year, and by 1 more in each year after. Sales also rise by
0.5 with this year's advertising, and by 0.3 with last year's.
"""

from pathlib import Path

import numpy as np
import polars as pl

SHOPS, YEARS, FIRST_YEAR = 120, 10, 2014

rng = np.random.default_rng(12)
town = rng.integers(30, size=SHOPS)
start = rng.choice([3, 5, 7, YEARS], SHOPS)[:, None]  # the last is never
year = np.arange(YEARS)
ads = rng.gamma(9, 0.5, (SHOPS, YEARS + 1)).round(1)
effect = np.where(year >= start, 2 + year - start, 0)
level = rng.normal(40, 5, (SHOPS, 1)) + rng.normal(0.4 * year, 0.5)
sales = level + effect + 0.5 * ads[:, 1:] + 0.3 * ads[:, :-1] + rng.normal(0, 1.5, effect.shape)

pl.DataFrame(
    {
        "shop": np.arange(1, SHOPS + 1).repeat(YEARS),
        "town": [f"t{number + 1:02}" for number in town.repeat(YEARS)],
        "year": FIRST_YEAR + np.tile(year, SHOPS),
        "sales": sales.ravel().round(2),
        "ads": ads[:, 1:].ravel(),
        "delivers": (year >= start).ravel().astype(int),
        "since": [FIRST_YEAR + s if s < YEARS else None for s in start.repeat(YEARS).tolist()],
    }
).write_csv(Path(__file__).with_name("shops.csv"))
