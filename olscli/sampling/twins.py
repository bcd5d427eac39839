"""A key's labels to its levels, once any that look alike have been kept, joined or refused."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import polars as pl

from olscli.errors import DataError
from olscli.formula.syntax import Node
from olscli.phrases import quoted
from olscli.reading.dataset import Dataset
from olscli.reading.table import id_array
from olscli.reading.values import dates
from olscli.reading.values.kinds import Kind
from olscli.sampling.blocks import Block
from olscli.sampling.labels import Levels, parts_in
from olscli.sampling.plan import Plan
from olscli.sampling.spellings import (
    WAYS_OUT,
    Meaning,
    bare_labels,
    canonical,
    lookalikes,
    moments,
    one_spelling,
)
from olscli.stats.arrays import Ints
from olscli.stats.stream import Stream

_NO_ROW = np.iinfo(np.int64).max


def levels_of(
    dataset: Dataset,
    plan: Plan,
    columns: list[Node],
    seen: pl.DataFrame,
    blocks: Stream[Block],
    slot: int | None,
) -> Levels:
    """The blocks hold the codes of `seen`, at `slot` or else as their groups."""
    mode, values, meanings = dataset.reading.spellings, [], []
    usage = cache(lambda: _usage(blocks, slot, len(seen)))
    for column, labels in zip(columns, parts_in(seen["label"], len(columns)), strict=True):
        labels = canonical(labels)
        meaning: Meaning | None = bare_labels if mode == "merged" else None
        if _holds_dates(plan.kind(column), labels):
            meaning = _calendar(column, labels, dataset.reading.date_format)
            labels = one_spelling(labels, meaning(labels))
        elif mode != "exact" and len(twins := lookalikes(labels)):
            twins = _with_usage(twins, labels, usage)
            if mode == "merged":
                commonest = twins.select(pl.col("label").first().over("family")).to_series()
                labels = canonical(labels.replace(twins["label"], commonest))
            else:
                _refuse(dataset, column, twins)
        values.append(labels)
        meanings.append(meaning if labels.dtype == pl.String else None)
    return Levels(seen, values, meanings)


def _holds_dates(kind: Kind, labels: pl.Series) -> bool:
    """A column that starts as 20240131 is taken for numbers, but may go on as 2024-01-31."""
    if labels.dtype != pl.String or kind == Kind.TEXT:
        return False
    return kind == Kind.DATE or labels.str.contains(dates.SHAPE).any()


def _calendar(column: Node, labels: pl.Series, given: str | None) -> Meaning:
    """Whether the day or the month is first matters only if it decides which labels are one."""
    labels = labels.sort()
    shown, either = dates.evidence(labels)
    readings = [partial(moments, first=first, given=given) for first in ("day", "month")]
    if given or (shown is None and either is None):
        return readings[0]
    if shown:
        other = {"day": r"^[0-9]+[-/](1[3-9]|[23][0-9])", "month": r"^(1[3-9]|[23][0-9])[-/][0-9]+"}
        contrary = labels.filter(labels.str.contains(other[shown] + "[-/]"))
        doubtful = contrary.filter(~contrary.str.contains("^[0-9]{4}")).first()
    else:
        by_day, by_month = (one_spelling(labels, reading(labels)) for reading in readings)
        doubtful = labels.filter(by_day != by_month).first()
    if doubtful is not None:
        raise DataError(
            f"{quoted(column.name)} spells dates in several ways, and it is unclear whether "
            f"{quoted(doubtful)} has the day or the month first. Say which, as in --date-format "
            "%d/%m/%Y, or give the dates one spelling."
        )
    return readings[shown == "month"]


def _with_usage(
    twins: pl.DataFrame, labels: pl.Series, usage: Callable[[], list[Ints]]
) -> pl.DataFrame:
    """With the number of rows and the first of them, commonest first."""
    rows, first = usage()
    used = pl.DataFrame({"label": labels, "rows": rows, "first": first}).join(twins, "label")
    used = used.group_by("label", "family").agg(pl.col("rows").sum(), pl.col("first").min())
    return used.sort("rows", "label", descending=[True, False])


def _usage(blocks: Stream[Block], slot: int | None, size: int) -> list[Ints]:
    def add(state: list[Ints], block: Block) -> None:
        codes = np.asarray(block.group if slot is None else block.codes[slot])
        np.add.at(state[0], codes, 1 if block.counts is None else block.counts.astype(np.int64))
        np.minimum.at(state[1], codes, id_array(block.ids))

    return blocks.fold(
        lambda: [np.zeros(size, np.int64), np.full(size, _NO_ROW)],
        add,
        lambda ours, theirs: [ours[0] + theirs[0], np.minimum(ours[1], theirs[1])],
    )


def _refuse(dataset: Dataset, column: Node, twins: pl.DataFrame) -> None:
    """Only labels of rows that count are in doubt."""
    twins = twins.filter(pl.col("rows") > 0).filter(pl.col("family").is_duplicated())
    if len(twins):
        odd = twins.filter(~pl.col("family").is_first_distinct()).sort("first").row(0, named=True)
        usual = twins.filter(pl.col("family") == odd["family"]).row(0, named=True)
        raise DataError(
            f"{dataset.place(odd['first'])}: {quoted(odd['label'])} in {quoted(column.name)} may "
            f"be another spelling of {quoted(usual['label'])} ({dataset.place(usual['first'])}), "
            f"or a label of its own. {WAYS_OUT}"
        )
