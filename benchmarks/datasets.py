"""Simulated data for the benchmarks, made on first use. Run with a name to make one file."""

import gzip
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

ROWS = 10_000_000


def standard(rows: int = ROWS, xs: int = 10, seed: int = 1) -> pl.DataFrame:
    """y, some x, g with 1,000 levels and h with 100,000."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(xs, rows))
    g, h = rng.integers(1_000, size=rows), rng.integers(100_000, size=rows)
    y = 1 + 0.3 * x.sum(axis=0) + np.sin(g) + np.cos(h) + rng.normal(size=rows)
    columns = {f"x{number}": values.round(5) for number, values in enumerate(x, 1)}
    return pl.DataFrame({"y": y.round(5), **columns, "g": g, "h": h})


def awkward() -> pl.DataFrame:
    """A column for each shape that is hard for the engine rather than the reader."""
    rng, base = np.random.default_rng(2), standard(xs=2)
    x1, x2 = base["x1"].to_numpy(), base["x2"].to_numpy()
    # Workers stay ten years; one in twenty moves once, to a firm with a nearby number.
    worker, year = np.divmod(np.arange(ROWS), 10)
    home, step = rng.integers(50_000, size=ROWS // 10), rng.integers(-50, 51, ROWS // 10)
    moved = (rng.random(ROWS // 10) < 0.05)[worker] & (year >= 5)
    return base.with_columns(
        price=np.exp(base["y"].to_numpy() / 3).round(5),
        size=np.exp(x1 / 2).round(5),
        twin=(x1 + 1e-4 * x2).round(9),
        exact=(2 * x1 + 1e-6 * rng.normal(size=ROWS)).round(9),
        level=pl.format("level{}", pl.col("g") % 500),
        million=rng.integers(1_000_000, size=ROWS),
        worker=worker,
        firm=(home[worker] + moved * step[worker]) % 50_000,
        tick=rng.permutation(ROWS),
    )


def with_gaps() -> pl.DataFrame:
    gap = pl.Series(np.random.default_rng(3).random(ROWS) < 0.3)
    return standard().with_columns(x1=pl.when(~gap).then("x1"))


def with_text() -> pl.DataFrame:
    words = pl.lit("a long answer, with commas, to question ") + pl.col("h").cast(pl.String)
    return standard(1_000_000, xs=1).select(pl.concat_str([words] * 20).alias("text"), "y", "x1")


def panel(units: int = 500_000, years: int = 10) -> pl.DataFrame:
    """In no order. Units adopt a treatment in any year but the first, or never; d is endogenous."""
    rng, rows = np.random.default_rng(4), units * years
    unit, year = np.divmod(rng.permutation(rows), years)
    cohort = rng.integers(1, years + 3, units)[unit]
    x, z, shared, noise = rng.normal(size=(4, rows))
    d = 0.5 * z + shared
    y = 0.3 * x - d + 0.2 * np.maximum(year - cohort + 1, 0) + np.sin(unit) + shared + noise
    frame = pl.DataFrame({"unit": unit, "year": 2010 + year, "y": y, "x1": x, "d": d, "z": z})
    adopted = pl.when(pl.Series(cohort < years)).then(pl.Series(2010 + cohort))
    return frame.with_columns(pl.col(pl.Float64).round(5), cohort=adopted)


def million() -> pl.DataFrame:
    return standard(1_000_000, xs=2).with_columns(twenty=pl.col("h") % 20)


def trial() -> pl.DataFrame:
    return standard(445, xs=1).with_columns(d=(pl.int_range(pl.len()) < 185).cast(pl.Int8))


def _huge(path: Path) -> None:
    with path.open("wb") as file:
        for part in range(10):
            standard(xs=1, seed=part).write_csv(file, include_header=part == 0)


def _folder(path: Path) -> None:
    path.mkdir()
    for number, part in enumerate(standard().iter_slices(ROWS // 200)):
        part.write_csv(path / f"part-{number:03}.csv")


def _gzip(path: Path) -> None:
    with made("large.csv", path.parent).open("rb") as plain, gzip.open(path, "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


WRITERS: dict[str, Callable[[Path], object]] = {
    "panel.csv": lambda path: panel().write_csv(path),
    "million.csv": lambda path: million().write_csv(path),
    "small.csv": lambda path: standard(526).write_csv(path),
    "trial.csv": lambda path: trial().write_csv(path),
    "large.csv": lambda path: standard().write_csv(path),
    "large.parquet": lambda path: standard().write_parquet(path),
    "large.csv.gz": _gzip,
    "parts": _folder,
    "narrow.csv": lambda path: standard(xs=1).write_csv(path),
    "huge.csv": _huge,
    "regressors.csv": lambda path: standard(200_000, xs=500).write_csv(path),
    "unused.csv": lambda path: standard(60_000, xs=2_000).write_csv(path),
    "text.csv": lambda path: with_text().write_csv(path),
    "missing.csv": lambda path: with_gaps().write_csv(path, null_value="NA"),
    "european.csv": lambda path: standard().write_csv(path, separator=";", decimal_comma=True),
    "quoted.csv": lambda path: standard().write_csv(
        path, quote_style="always", line_terminator="\r\n"
    ),
    "awkward.csv": lambda path: awkward().write_csv(path),
}


def made(name: str, folder: Path) -> Path:
    path = folder / name
    if not path.exists():
        draft = folder / f"unfinished-{name}"
        shutil.rmtree(draft, ignore_errors=True)
        WRITERS[name](draft)
        draft.rename(path)
    return path


if __name__ == "__main__":
    made(sys.argv[1], Path(sys.argv[2]))
