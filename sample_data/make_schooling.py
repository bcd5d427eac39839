"""Write the simulated survey schooling.csv beside this script. A year of school adds 8%."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS, TOWNS = 1_200, 60


def schooling() -> pl.DataFrame:
    rng = np.random.default_rng(1995)
    town, exper = rng.integers(TOWNS, size=ROWS), rng.integers(0, 31, ROWS)
    distance, siblings = rng.gamma(3, 8, ROWS).round(), rng.poisson(1.8, ROWS)
    spring = rng.integers(2, size=ROWS)
    ability = rng.standard_normal(ROWS)  # It raises schooling and pay alike, and is not recorded.
    educ = 14.6 - 0.05 * distance - 0.3 * siblings + 0.1 * spring + 1.3 * ability
    educ = np.clip((educ + rng.normal(0, 1.4, ROWS)).round(), 6, 20)
    log_wage = 1.5 + 0.08 * educ + 0.015 * exper + 0.2 * ability
    log_wage += rng.normal(0, 0.1, TOWNS)[town] + rng.normal(0, 0.25, ROWS)
    return pl.DataFrame(
        {
            "wage": np.exp(log_wage).round(2),
            "educ": educ.astype(int),
            "exper": exper,
            "distance": distance.astype(int),
            "siblings": siblings,
            "spring": spring,
            "town": [f"t{number + 1:02}" for number in town],
        }
    )


if __name__ == "__main__":
    schooling().write_csv(Path(__file__).with_name("schooling.csv"))
