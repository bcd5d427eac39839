"""The first pass: read the rows once, account for each, and keep them if more passes follow."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import counted
from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.dictionary import Labels
from olscli.sampling.invalid import refuse_invalid
from olscli.sampling.keys import Key
from olscli.sampling.labels import Levels
from olscli.sampling.plan import Plan, parts_of
from olscli.sampling.selection import Tally, check_levels, encoded, select
from olscli.sampling.spool import Handle, Spool
from olscli.sampling.twins import levels_of
from olscli.sampling.watching import Watcher
from olscli.stats.arrays import Ints
from olscli.stats.moments import Moments
from olscli.stats.stream import Parts, Stream

Summariser = Callable[[Block], list[Moments]]
Batches = Callable[[Callable[[Batch], Any]], Iterator[Any]]  # runs some work on each, in order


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
    every_row: Stream[Block] | None = None  # after `Plan.watch`: see `Watcher.blocks`


def new_dictionaries(plan: Plan) -> list[Labels]:
    return [Labels() for _ in range(len(plan.keys) + bool(plan.by))]


def survey(
    batches: Batches,
    plan: Plan,
    summarise: Summariser | None,
    spool: Spool | None,
    watcher: Watcher | None = None,
) -> tuple[Survey, list[pl.DataFrame]]:
    """One pass over some batches; also gives the labels seen for each key."""
    dictionaries = new_dictionaries(plan)

    def work(batch: Batch) -> tuple[Survey, Handle | None, Handle | None]:
        frame = plan.frame_of(batch)
        watched = watcher.store(frame, batch.ids) if watcher else None
        selection = select(plan, batch, dictionaries[-1] if plan.by else None, frame)
        if selection.tally.invalid or not len(selection.block.ids):
            return Survey(selection.tally, []), None, watched
        block = encoded(plan, selection, dictionaries)
        moments = summarise(block) if summarise else []
        return Survey(selection.tally, moments), spool.store(block) if spool else None, watched

    total = Survey(Tally(len(plan.numbers)), [])
    for part, handle, watched in batches(work):
        total = total.merge(part)
        if spool and handle:
            spool.handles.append(handle)
        if watcher and watched:
            watcher.spool.handles.append(watched)
    return total, [dictionary.seen() for dictionary in dictionaries]


def read_sample(dataset: Dataset, plan: Plan, summarise: Summariser | None, keep: bool) -> Sample:
    spool, watcher = Spool(), Watcher(plan) if plan.watched else None
    rows = None
    if plan.reads_ahead:
        from olscli.sampling.lags import read_ahead

        rows = read_ahead(dataset, plan)
    batches = rows.map if rows else partial(dataset.map, plan.fields)
    keep = keep or bool(plan.keys or plan.by)  # Labels that look alike are sought in the rows.
    total, seen = survey(batches, plan, summarise, spool if keep else None, watcher)
    if rows:
        total.tally.doubts.merge(rows.doubts)
    sample = sample_of(dataset, plan, total, seen, spool)
    if tables := [levels.of_code for levels in (*sample.levels, sample.groups) if levels]:
        sample.blocks.fold(int, lambda _, block: recode(block, tables))
    if watcher:
        units = sample.levels[plan.key(plan.unit)] if plan.unit else None
        sample = sample._replace(every_row=watcher.blocks(units))
    return sample


def sample_of(
    dataset: Dataset, plan: Plan, total: Survey, seen: list[pl.DataFrame], parts: Parts
) -> Sample:
    """The blocks in `parts` have the codes of `seen`, and are yet to be recoded."""
    notes = dataset.notes + total.tally.doubts.settle(dataset)
    refuse_invalid(dataset, total.tally.invalid)
    _check_usable(dataset, plan, total.tally, notes)
    blocks = Stream[Block](parts)
    levels = [
        levels_of(dataset, plan, parts_of(key), seen[slot], blocks, slot)
        for slot, key in enumerate(plan.keys)
    ]
    groups = levels_of(dataset, plan, plan.by, seen[-1], blocks, None) if plan.by else None
    check_levels(plan, [found.size for found in (*levels, groups) if found])
    none = np.zeros(groups.size if groups else 1, np.int64)
    step = plan.step if plan.has_lags else None
    return Sample(
        dataset, plan, blocks, levels, groups, total.tally, total.moments, notes, {}, none, step
    )


def recode(block: Block, tables: list[Ints]) -> None:
    """Replace, in place, the codes of each key and then of the group."""
    for table, codes in zip(tables, (*block.codes, block.group), strict=False):
        codes[:] = table.take(codes)  # type: ignore[index, arg-type]


def _check_usable(dataset: Dataset, plan: Plan, tally: Tally, notes: list[Note]) -> None:
    if not tally.rows["used"]:
        columns = ", ".join(dict.fromkeys(column for column, _ in tally.tokens))
        reasons = {
            "filtered": "--where leaves out {}",
            "missing": "{} missing a value in " + columns.replace("{", "{{").replace("}", "}}"),
            "zero_weight": "{} with a weight of zero",
            "lag": f"{{}} lost to lags, in steps of {plan.step} (--step sets another, and "
            "--step observed counts the times that occur)",
        }
        why = [t.format(counted(tally.rows[r], "row")) for r, t in reasons.items() if tally.rows[r]]
        if not why:
            raise DataError(f"There are no rows of data in {dataset.name}.")
        hints = "".join(f" {note.message}" for note in notes if note.code == "absent_text")
        raise DataError(f"No rows are left in {dataset.name}: {'; '.join(why)}.{hints}")
    for node, size in zip(plan.numbers, np.maximum(-tally.low, tally.high), strict=True):
        if 0 < size < 1 / limits.MAGNITUDE:
            raise DataError(
                f"{node.name} is never beyond ±{1 / limits.MAGNITUDE:g}, too small to square. "
                f"Rescale it, as in I({node.text} * {limits.MAGNITUDE:g})."
            )
