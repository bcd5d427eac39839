"""Which rows count, and why the others do not."""

import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import quoted
from olscli.reading.reader import Batch
from olscli.reading.table import RowIds, id_array
from olscli.reading.values.kinds import Field
from olscli.sampling.blocks import Block
from olscli.sampling.dictionary import Labels
from olscli.sampling.doubts import Doubts
from olscli.sampling.invalid import Invalid, faults, is_count
from olscli.sampling.plan import Plan
from olscli.stats.arrays import Ints, Mask

Tokens = Counter[tuple[str, str]]  # missing values, by column and spelling


class Tally:
    """What became of the rows, and the range of each number."""

    def __init__(self, numbers: int) -> None:
        self.rows: Counter[str] = Counter()  # "used", or the reason for leaving them out
        self.tokens: Tokens = Counter()
        self.gaps: Counter[int] = Counter()  # for each optional number: the rows kept without it
        self.gap_tokens: dict[int, Tokens] = defaultdict(Counter)
        self.invalid: Invalid = {}
        self.low, self.high = np.full(numbers, np.inf), np.full(numbers, -np.inf)
        self.log_weights = 0.0
        self.doubts = Doubts()

    def merge(self, other: "Tally") -> "Tally":
        self.rows.update(other.rows)
        self.tokens.update(other.tokens)
        self.gaps.update(other.gaps)
        for number, tokens in other.gap_tokens.items():
            self.gap_tokens[number].update(tokens)
        for problem, (count, first) in other.invalid.items():
            before, first = self.invalid.get(problem, (0, first))
            self.invalid[problem] = before + count, first
        self.low, self.high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        self.log_weights += other.log_weights
        self.doubts.merge(other.doubts)
        return self


class Selection(NamedTuple):
    """The rows of a batch that count."""

    block: Block  # without codes
    labels: list[pl.Series]  # for each key, and then for the group
    rows: Ints | None  # where the rows stand in the batch; None if they all count
    tally: Tally


def select(
    plan: Plan, batch: Batch, groups: Labels | None = None, frame: pl.DataFrame | None = None
) -> Selection:
    frame = plan.frame_of(batch) if frame is None else frame
    columns, tally = plan.evaluate(frame), Tally(len(plan.numbers))
    where, numbers = columns.pop("where", None), [f"number {i}" for i in range(len(plan.numbers))]
    copies = None if plan.frequency is None else _copies(columns[numbers[plan.frequency]])
    keep = np.ones(len(batch.ids), bool) if copies is None else copies > 0

    def count(rows: Mask) -> int:
        return int(np.count_nonzero(rows) if copies is None else copies[rows].sum())

    def drop(reason: str, rows: Mask) -> Mask:
        rows = rows & keep
        if lost := count(rows):
            keep[rows] = False
            tally.rows[reason] += lost
            if groups:
                each = None if copies is None else copies[rows]
                groups.count_dropped(reason, columns["group"].filter(rows), each)
        return rows

    if where is not None:
        drop("filtered", (~where).fill_null(False).to_numpy())
    spare = {numbers[at] for at in plan.optional - plan.required}
    needed = [cells for name, cells in columns.items() if name not in spare]
    needed += [] if where is None else [where]
    holes = [cells.is_null() for cells in needed if cells.has_nulls()]
    if spare and all(columns[numbers[at]].has_nulls() for at in plan.optional):
        holes.append(reduce(operator.and_, (columns[numbers[i]].is_null() for i in plan.optional)))
    if holes:
        incomplete = reduce(operator.or_, holes).to_numpy()
        fields = [field for field in plan.fields if field.name in plan.compiler.needed]
        if plan.has_lags:  # A row whose own cells are all there has only its lags to blame.
            own = [frame[f.id].is_null().to_numpy() for f in fields if frame[f.id].has_nulls()]
            drop("lag", incomplete & ~np.logical_or.reduce(own))
        tally.tokens = _missing_tokens(fields, batch, drop("missing", incomplete), copies)
    if plan.weights is not None:
        drop("zero_weight", (columns[numbers[plan.weights]] == 0).fill_null(False).to_numpy())
    for at in plan.optional:
        if columns[numbers[at]].has_nulls():
            gaps = columns[numbers[at]].is_null().to_numpy() & keep
            fields = [field for field in plan.fields if field.name in plan.numbers[at].columns]
            tally.gaps[at] = count(gaps)
            tally.gap_tokens[at] = _missing_tokens(fields, batch, gaps, copies)

    index, ids = None, batch.ids
    tally.rows["used"] = count(keep)
    if not keep.all():
        index, mask = np.flatnonzero(keep), pl.Series(keep)
        columns, ids = {name: s.filter(mask) for name, s in columns.items()}, id_array(ids)[index]
    block = Block([columns[name].to_numpy() for name in numbers], [], ids)
    if len(ids):
        _measure(cells := [columns[name] for name in numbers], tally)
        sizes = np.maximum(-tally.low, tally.high)
        for problem, condition, rows in faults(plan, frame, index, cells, sizes):
            if rows.any():
                tally.invalid[problem, condition] = int(rows.sum()), int(ids[int(rows.argmax())])
        _look_for_codes(plan, frame, ids, index, tally)
    tally.doubts.see_texts(plan.compiler.sought, frame, batch.ids)
    labels = [columns[f"key {i}"] for i in range(len(plan.keys))]
    labels += [columns["group"]] if plan.by else []
    return Selection(_weighted(plan, block, tally), labels, index, tally)


def _copies(frequency: pl.Series) -> Ints:
    """How many rows each stands for. One whose count is missing or unusable stands for itself."""
    counts = frequency.to_numpy()
    return np.where(is_count(counts), counts, 1).astype(np.int64)


def _measure(numbers: list[pl.Series], tally: Tally) -> None:
    """An undefined value makes the range NaN, but a missing one does not."""
    for at, cells in enumerate(numbers):
        if len(values := (cells.drop_nulls() if cells.has_nulls() else cells).to_numpy()):
            tally.low[at], tally.high[at] = values.min(), values.max()


def _look_for_codes(
    plan: Plan, frame: pl.DataFrame, ids: RowIds, index: Ints | None, tally: Tally
) -> None:
    measured = plan.plain_numbers()
    for field in (f for f in plan.fields if f.is_amount):
        at = measured.get(field.id)
        if at is None or not tally.doubts.see_range(field.name, tally.low[at], tally.high[at]):
            values = frame[field.id].to_numpy()
            values = values if index is None else values[index]
            tally.doubts.see_numbers(field.name, values, ids, plan.compiler.compared)


def _weighted(plan: Plan, block: Block, tally: Tally) -> Block:
    analytic = None if plan.weights is None else block.values[plan.weights]
    counts = None if plan.frequency is None else block.values[plan.frequency]
    if analytic is None:
        return block._replace(weights=counts, counts=counts, counts_only=counts is not None)
    if not tally.invalid:
        logs = np.log(analytic)
        tally.log_weights = float(logs.sum() if counts is None else logs @ counts)
    return block._replace(weights=analytic if counts is None else analytic * counts, counts=counts)


def encoded(plan: Plan, selection: Selection, dictionaries: Sequence[Labels]) -> Block:
    codes = [d.encode(labels) for d, labels in zip(dictionaries, selection.labels, strict=True)]
    check_levels(plan, [dictionary.least for dictionary in dictionaries])
    group = codes.pop() if plan.by else None
    return selection.block._replace(codes=codes, group=group)


def check_levels(plan: Plan, sizes: list[int]) -> None:
    """`sizes` has a count for each key, and then for the groups."""
    for key in plan.categories:
        if sizes[key] > limits.LEVELS:
            raise too_many_levels(plan.keys[key].name, f"more than {limits.LEVELS:,} values")
    for slot, (most, refusal) in plan.limits.items():
        if sizes[-1 if slot is None else slot] > most:
            raise DataError(refusal)


def too_many_levels(name: str, reason: str) -> DataError:
    return DataError(
        f"{quoted(name)} has {reason}, so it looks like an identifier, not a category. "
        f"To hold it fixed, use --absorb {name}"
    )


def _missing_tokens(fields: list[Field], batch: Batch, rows: Mask, copies: Ints | None) -> Tokens:
    tokens: Tokens = Counter()
    dropped = pl.Series(rows)
    for name, id_ in {field.name: field.id for field in fields}.items():
        if batch.frame[id_].has_nulls():
            absent = batch.frame[id_].is_null() & dropped
            cells = batch.raw[name].filter(absent).alias("token")
            each = np.ones(len(cells), np.int64) if copies is None else copies[absent.to_numpy()]
            if cells.null_count() == len(cells):
                tokens[name, ""] += int(each.sum())
                continue
            spelt = pl.DataFrame({"token": cells.cast(pl.String), "count": each})
            for token, count in spelt.group_by("token").sum().iter_rows():
                tokens[name, (token or "").strip()] += count
    return +tokens
