"""Samples from the population of `simulate`."""

import math
from collections.abc import Iterator

import numpy as np

from olscli.spec import Population
from olscli.stats import uniform
from olscli.stats.arrays import Floats

BATCH_ROWS = 250_000


def draw(p: Population, n: int, reps: int, rng: np.random.Generator) -> dict[str, Floats]:
    """y, x and any instrument z, each as (reps, n). u always has mean 0 and deviation σ.

    x is made of z and of v, and only v enters u.
    """
    shape, kept = (reps, n), uniform.CORRELATION if p.x_range else 1.0
    v: Floats = rng.standard_normal(shape)
    if p.errors == "skewed":
        u = rng.standard_exponential(shape) - 1
    elif p.errors == "heavy":
        u = rng.standard_t(3, shape) / math.sqrt(3)
    else:
        u = rng.standard_normal(shape)
    instrument, from_z = {}, (p.instrument or 0) / kept
    from_v = math.sqrt(1 - from_z**2)
    x = v
    if p.instrument is not None:
        instrument["z"] = rng.standard_normal(shape)
        x = from_z * instrument["z"] + from_v * v
    if p.x_range:
        x = uniform.from_normal(x)
    if p.heteroskedastic:
        u *= np.abs(x)
    if shared := p.endogeneity / kept / from_v:
        u = shared * v + math.sqrt(1 - shared**2) * u
    x = p.x_mean + p.x_sd * x
    return {"y": p.beta0 + p.beta1 * x + p.sigma * u, "x": x, **instrument}


def sample(population: Population, n: int, seed: int) -> Iterator[dict[str, Floats]]:
    """One data set, in batches of rows."""
    rng = np.random.default_rng(seed)
    for start in range(0, n, BATCH_ROWS):
        drawn = draw(population, min(BATCH_ROWS, n - start), 1, rng)
        yield {name: values[0] for name, values in drawn.items()}


def sample_text(population: Population, n: int, seed: int, separator: str) -> Iterator[bytes]:
    for number, batch in enumerate(sample(population, n, seed)):
        line = separator.join(["{!r}"] * len(batch)) + "\n"
        lines = map(line.format, *(values.tolist() for values in batch.values()))
        yield (f"{separator.join(batch)}\n" * (number == 0) + "".join(lines)).encode()
