"""Write the simulated wage survey, wages.csv and wages.parquet, beside this script."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS, FIRMS = 600, 40
REGIONS = {"east": 0.06, "north": 0.0, "south": -0.09, "west": 0.04}


def wages() -> pl.DataFrame:
    rng = np.random.default_rng(2027)
    firm, year = rng.integers(FIRMS, size=ROWS), rng.integers(2018, 2025, ROWS)
    region = rng.choice(list(REGIONS), ROWS)
    educ = np.clip(rng.normal(13, 2.6, ROWS).round(), 6, 20).astype(int)
    exper = rng.integers(0, 41, ROWS)
    tenure = (exper * rng.beta(1.2, 2.5, ROWS)).astype(int)
    female, trained = rng.random((2, ROWS)) < [[0.48], [0.4]]
    log_wage = (
        1.4
        + 0.08 * educ
        + 0.036 * exper
        - 0.0006 * exper**2
        + 0.01 * tenure
        - 0.18 * female
        + 0.12 * trained
        + 0.02 * (year - 2018)
        + np.array([REGIONS[name] for name in region])
        + rng.normal(0, 0.15, FIRMS)[firm]
        + rng.normal(0, 0.33, ROWS)
    )
    frame = pl.DataFrame(
        {
            "wage": np.exp(log_wage).round(2),
            "educ": educ,
            "exper": exper,
            "tenure": tenure,
            "female": female.astype(int),
            "trained": trained.astype(int),
            "region": region,
            "firm": [f"f{number + 1:02}" for number in firm],
            "year": year,
            "hours": np.clip(rng.normal(38, 8, ROWS).round(), 8, 60).astype(int),
        }
    )
    unanswered = pl.Series(rng.random(ROWS) < 0.02)
    return frame.with_columns(tenure=pl.when(~unanswered).then("tenure"))


if __name__ == "__main__":
    wages().write_csv(Path(__file__).with_name("wages.csv"))
    wages().write_parquet(Path(__file__).with_name("wages.parquet"))
