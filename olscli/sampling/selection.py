"""Which rows count, and why the others do not."""

import operator
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import quoted
from olscli.reading.reader import Batch
from olscli.reading.table import id_array
from olscli.reading.values.kinds import Field
from olscli.sampling.blocks import Block
from olscli.sampling.labels import Labels
from olscli.sampling.plan import Plan
from olscli.stats.arrays import Ints, Mask


class Tally:
    """What became of the rows, and the range of each number."""

    def __init__(self, numbers: int) -> None:
        self.rows: Counter[str] = Counter()  # "used", or the reason for leaving them out
        self.tokens: Counter[tuple[str, str]] = Counter()  # missing values, by column and spelling
        self.invalid: dict[tuple[str, str], tuple[int, int]] = {}  # count, and first row's id
        self.low, self.high = np.full(numbers, np.inf), np.full(numbers, -np.inf)
        self.log_weights = 0.0

    def merge(self, other: "Tally") -> "Tally":
        self.rows.update(other.rows)
        self.tokens.update(other.tokens)
        for problem, (count, first) in other.invalid.items():
            before, first = self.invalid.get(problem, (0, first))
            self.invalid[problem] = before + count, first
        self.low, self.high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        self.log_weights += other.log_weights
        return self


class Selection(NamedTuple):
    """The rows of a batch that count."""

    block: Block  # without codes
    labels: list[pl.Series]  # for each key, and then for the group
    rows: Ints | None  # where the rows stand in the batch; None if they all count
    tally: Tally


def select(plan: Plan, batch: Batch, groups: Labels | None = None) -> Selection:
    frame = batch.frame if batch.frame.width else pl.DataFrame({"id": id_array(batch.ids)})
    columns, tally = plan.evaluate(frame), Tally(len(plan.numbers))
    where, keep = columns.pop("where", None), np.ones(len(batch.ids), bool)

    def drop(reason: str, rows: Mask) -> Mask:
        rows = rows & keep
        if count := int(np.count_nonzero(rows)):
            keep[rows] = False
            tally.rows[reason] += count
            if groups:
                groups.count_dropped(reason, columns["group"].filter(rows))
        return rows

    if where is not None:
        drop("filtered", (~where).fill_null(False).to_numpy())
    needed = [*columns.values(), *([] if where is None else [where])]
    if holes := [cells.is_null() for cells in needed if cells.has_nulls()]:
        missing = drop("missing", reduce(operator.or_, holes).to_numpy())
        tally.tokens = _missing_tokens(plan.fields, batch, missing)
    if plan.weights is not None:
        drop("zero_weight", (columns[f"number {plan.weights}"] == 0).fill_null(False).to_numpy())

    index, ids = None, batch.ids
    if not keep.all():
        index, mask = np.flatnonzero(keep), pl.Series(keep)
        columns, ids = {name: s.filter(mask) for name, s in columns.items()}, id_array(ids)[index]
    values = [columns[f"number {i}"].to_numpy() for i in range(len(plan.numbers))]
    labels = [columns[f"key {i}"] for i in range(len(plan.keys))]
    block = Block(values, [], ids, None if plan.weights is None else values[plan.weights])
    tally.rows["used"] = len(ids)
    if len(ids):
        tally.low, tally.high = (np.array([f(v) for v in values]) for f in (np.min, np.max))
        _find_invalid(plan, batch, block, index, tally)
        if block.weights is not None and not tally.invalid:
            tally.log_weights = float(np.log(block.weights).sum())
    return Selection(block, [*labels, *([columns["group"]] if plan.by else [])], index, tally)


def encoded(plan: Plan, selection: Selection, dictionaries: Sequence[Labels]) -> Block:
    codes = [d.encode(labels) for d, labels in zip(dictionaries, selection.labels, strict=True)]
    for key in plan.categories:
        if codes[key].max() >= limits.LEVELS:
            raise too_many_levels(plan.keys[key].name, f"more than {limits.LEVELS:,} values")
    group = codes.pop() if plan.by else None
    return selection.block._replace(codes=codes, group=group)


def too_many_levels(name: str, reason: str) -> DataError:
    return DataError(
        f"{quoted(name)} has {reason}, so it looks like an identifier, not a category. "
        f"To hold it fixed, use --absorb {name}"
    )


def _missing_tokens(fields: list[Field], batch: Batch, rows: Mask) -> Counter[tuple[str, str]]:
    tokens: Counter[tuple[str, str]] = Counter()
    dropped = pl.Series(rows)
    for name, id_ in {field.name: field.id for field in fields}.items():
        if batch.frame[id_].has_nulls():
            cells = batch.raw[name].filter(batch.frame[id_].is_null() & dropped)
            tokens[name, ""] += cells.null_count()
            if len(spelt := cells.drop_nulls()):
                for token, count in spelt.cast(pl.String).alias("token").value_counts().iter_rows():
                    tokens[name, token.strip()] += count
    return +tokens


def _find_invalid(plan: Plan, batch: Batch, block: Block, index: Ints | None, tally: Tally) -> None:
    def record(problem: str, condition: str, rows: Mask) -> None:
        if rows.any():
            first = int(block.ids[int(rows.argmax())])
            tally.invalid[problem, condition] = int(rows.sum()), first

    sound = (tally.low >= -limits.MAGNITUDE) & (tally.high <= limits.MAGNITUDE)
    for number in np.flatnonzero(~sound):
        node, values = plan.numbers[number], block.values[number]
        bad = ~(np.abs(values) <= limits.MAGNITUDE)
        for hazard, problem, condition in plan.compiler.hazards(node):
            rows = batch.frame.with_columns(at=hazard)["at"].fill_null(False).to_numpy()
            rows = bad & (rows if index is None else rows[index])
            record(problem, condition, rows)
            bad &= ~rows
        problem = f"{node.name} is infinite, undefined or beyond ±{limits.MAGNITUDE:g}"
        record(problem, f"abs({node.text}) < {limits.MAGNITUDE:g}", bad)
    if block.weights is not None:
        node = plan.numbers[plan.weights or 0]
        record(f"The weight {node.name} is negative", f"{node.text} > 0", block.weights < 0)
