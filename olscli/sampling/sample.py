"""The first pass: read the rows once, account for each, and keep them if more passes follow."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import counted, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.sampling.labels import Labels, Levels
from olscli.sampling.plan import Plan, parts_of
from olscli.sampling.selection import Tally, encoded, select
from olscli.sampling.spool import Handle, Spool
from olscli.stats.arrays import Ints
from olscli.stats.moments import Moments
from olscli.stats.stream import Parts, Stream

Summariser = Callable[[Block], list[Moments]]


class Survey(NamedTuple):
    """What the first pass learns about some rows."""

    tally: Tally
    moments: list[Moments]

    def merge(self, other: "Survey") -> "Survey":
        merged = [a.merge(b) for a, b in zip(self.moments, other.moments, strict=False)]
        return Survey(self.tally.merge(other.tally), merged or self.moments or other.moments)


class Sample(NamedTuple):
    dataset: Dataset
    plan: Plan
    blocks: Stream[Block]  # empty unless the rows were kept
    levels: list[Levels]  # for each key
    groups: Levels | None
    tally: Tally
    moments: list[Moments]
    notes: list[Note]
    keys: dict[int, Key]  # the clusters and effects, by their place in the plan
    singletons: Ints  # rows left out in each group, for being alone in an effect
    step: str | None = None  # of the lags, in words


def new_dictionaries(plan: Plan) -> list[Labels]:
    return [Labels() for _ in range(len(plan.keys) + bool(plan.by))]


def survey(
    dataset: Dataset, plan: Plan, summarise: Summariser | None, spool: Spool | None
) -> tuple[Survey, list[pl.DataFrame]]:
    """One pass over a dataset; also gives the labels seen for each key."""
    dictionaries = new_dictionaries(plan)

    def work(batch: Batch) -> tuple[Survey, Handle | None]:
        selection = select(plan, batch, dictionaries[-1] if plan.by else None)
        if selection.tally.invalid or not len(selection.block.ids):
            return Survey(selection.tally, []), None
        block = encoded(plan, selection, dictionaries)
        moments = summarise(block) if summarise else []
        return Survey(selection.tally, moments), spool.store(block) if spool else None

    total = Survey(Tally(len(plan.numbers)), [])
    for part, handle in dataset.map(plan.fields, work):
        total = total.merge(part)
        if spool and handle:
            spool.handles.append(handle)
    return total, [dictionary.seen() for dictionary in dictionaries]


def read_sample(dataset: Dataset, plan: Plan, summarise: Summariser | None, keep: bool) -> Sample:
    spool = Spool()
    total, seen = survey(dataset, plan, summarise, spool if keep else None)
    sample = sample_of(dataset, plan, total, seen, spool)
    if tables := [levels.of_code for levels in (*sample.levels, sample.groups) if levels]:
        sample.blocks.fold(int, lambda _, block: recode(block, tables))
    return sample


def sample_of(
    dataset: Dataset, plan: Plan, total: Survey, seen: list[pl.DataFrame], parts: Parts
) -> Sample:
    _refuse_invalid(dataset, total.tally)
    _check_usable(dataset, plan, total.tally)
    levels = [Levels(s, len(parts_of(key))) for key, s in zip(plan.keys, seen, strict=False)]
    groups = Levels(seen[-1], len(plan.by)) if plan.by else None
    notes = dataset.notes + _similar_levels(plan, levels, groups)
    none = np.zeros(groups.size if groups else 1, np.int64)
    return Sample(
        dataset, plan, Stream(parts), levels, groups, total.tally, total.moments, notes, {}, none
    )


def _similar_levels(plan: Plan, each: list[Levels], groups: Levels | None) -> list[Note]:
    notes, keys = [], list(zip(plan.keys, each, strict=True))
    for node, levels in keys + ([(plan.by[0], groups)] if groups else []):
        if twins := levels.lookalikes():
            message = f"{node.name} has both {quoted(twins[0])} and {quoted(twins[1])}"
            notes.append(Note(code="similar_levels", message=f"{message}; they count as two."))
    return notes


def recode(block: Block, tables: list[Ints]) -> None:
    """Replace, in place, the codes of each key and then of the group."""
    for table, codes in zip(tables, (*block.codes, block.group), strict=False):
        codes[:] = table.take(codes)  # type: ignore[index, arg-type]


def _refuse_invalid(dataset: Dataset, tally: Tally) -> None:
    for (problem, advice), (count, first) in tally.invalid.items():
        raise DataError(
            f"{problem} in {counted(count, 'row')}, first at {dataset.place(first)}. {advice}"
        )


def _check_usable(dataset: Dataset, plan: Plan, tally: Tally) -> None:
    if not tally.rows["used"]:
        columns = ", ".join(dict.fromkeys(column for column, _ in tally.tokens))
        reasons = {
            "filtered": "--where leaves out {}",
            "missing": "{} missing a value in " + columns.replace("{", "{{").replace("}", "}}"),
            "zero_weight": "{} with a weight of zero",
            "lag": "{} with no row at the time that a lag or lead needs",
        }
        why = [t.format(counted(tally.rows[r], "row")) for r, t in reasons.items() if tally.rows[r]]
        if not why:
            raise DataError(f"There are no rows of data in {dataset.name}.")
        raise DataError(f"No rows are left in {dataset.name}: {'; '.join(why)}.")
    for node, size in zip(plan.numbers, np.maximum(-tally.low, tally.high), strict=True):
        if 0 < size < 1 / limits.MAGNITUDE:
            raise DataError(
                f"{node.name} is never beyond ±{1 / limits.MAGNITUDE:g}, too small to square. "
                f"Rescale it, as in I({node.text} * {limits.MAGNITUDE:g})."
            )
