"""Rows that count but cannot be used, such as the log of zero, and the way round each."""

import shlex
from collections.abc import Iterator

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import counted
from olscli.reading.dataset import Dataset
from olscli.sampling.plan import Plan
from olscli.stats.arrays import Floats, Ints, Mask

# By problem and the condition that avoids it: the count, and the first row's id.
Invalid = dict[tuple[str, str], tuple[int, int]]


def is_count(values: Floats) -> Mask:
    return (values >= 0) & (values <= 2**53) & (values == np.floor(values))


def faults(
    plan: Plan, frame: pl.DataFrame, index: Ints | None, numbers: list[pl.Series], sizes: Floats
) -> Iterator[tuple[str, str, Mask]]:
    """Each problem, condition and rows. The numbers are of the frame's rows at `index`."""
    for at in np.flatnonzero(~(sizes <= limits.MAGNITUDE)):
        node, cells = plan.numbers[at], numbers[at]
        bad = ~(np.abs(cells.to_numpy()) <= limits.MAGNITUDE) & cells.is_not_null().to_numpy()
        for hazard, problem, condition in plan.compiler.hazards(node):
            rows = frame.with_columns(at=hazard)["at"].fill_null(False).to_numpy()
            rows = bad & (rows if index is None else rows[index])
            yield problem, condition, rows
            bad &= ~rows
        problem = f"{node.name} is infinite, undefined or beyond ±{limits.MAGNITUDE:g}"
        yield problem, f"abs({node.text}) < {limits.MAGNITUDE:g}", bad
    if plan.weights is not None:
        node, negative = plan.numbers[plan.weights], numbers[plan.weights].to_numpy() < 0
        yield f"The weight {node.name} is negative", f"{node.text} > 0", negative
    if plan.frequency is not None:
        problem = f"The frequency {plan.numbers[plan.frequency].name} is not a count of rows"
        yield problem, "", ~is_count(numbers[plan.frequency].to_numpy())


def refuse_invalid(dataset: Dataset, invalid: Invalid) -> None:
    for (problem, condition), (count, first) in invalid.items():
        advice = "A count is a whole number, zero or more. For other weights, use --weights."
        if condition:
            every = " and ".join(dict.fromkeys(c for _, c in invalid if c))
            advice = f"To leave such rows out, add --where {shlex.quote(every)}"
        raise DataError(
            f"{problem} in {counted(count, 'row')}, first at {dataset.place(first)}. {advice}"
        )
