"""The commonest labels of text columns, all in one long table."""

import numpy as np
import polars as pl

from olscli.sampling.spellings import bare, lookalikes

MOST_COMMON = 3
# Past this many distinct labels only the commonest are kept, and their counts may be low.
_KEPT_LABELS = 20_000
_KEPT_IN_ALL = 1_000_000

_COLUMN, _LABEL, _COUNT = pl.col("column"), pl.col("label"), pl.col("count")


def label_counts(columns: list[pl.Series]) -> pl.DataFrame:
    """A row for each label of each column."""
    labels = pl.concat([pl.Series(dtype=pl.String), *(c.cast(pl.String) for c in columns)])
    numbers = np.repeat(np.arange(len(columns), dtype=np.int32), [len(c) for c in columns])
    cells = pl.DataFrame({"column": numbers, "label": labels.rechunk()}).drop_nulls()
    return cells.group_by("column", "label").agg(count=pl.len().cast(pl.Int64))


def merged(ours: pl.DataFrame, theirs: pl.DataFrame, columns: int) -> pl.DataFrame:
    if ours.is_empty():
        return theirs
    both = pl.concat([ours, theirs]).group_by("column", "label").sum()
    most = min(_KEPT_LABELS, _KEPT_IN_ALL // columns)
    if len(both) <= most:
        return both
    return both.filter(_COUNT.rank("ordinal", descending=True).over("column") <= most)


def ranked(counts: pl.DataFrame, spellings: str | None) -> pl.DataFrame:
    """Commonest first, with each label's `family` of spellings."""

    def ordered(table: pl.DataFrame) -> pl.DataFrame:
        return table.sort("count", "label", descending=[True, False])

    counts = ordered(counts.group_by("column", _LABEL.str.normalize("NFC")).sum())
    counts = counts.with_columns(family=bare(_LABEL))
    if spellings == "merged":
        return ordered(counts.group_by("column", "family").agg(_LABEL.first(), _COUNT.sum()))
    return counts


def commonest(counts: pl.DataFrame) -> dict[int, dict[str, int]]:
    found: dict[int, dict[str, int]] = {}
    top = counts.group_by("column", maintain_order=True).head(MOST_COMMON)
    for column, label, count in top.select("column", "label", "count").iter_rows():
        found.setdefault(column, {})[label] = count
    return found


def twins(counts: pl.DataFrame) -> dict[int, list[str]]:
    """For each column that has them, two labels that may be one."""
    suspects = counts.filter(pl.struct("column", "family").is_duplicated())["column"].unique()
    found = {}
    for (column,), own in counts.filter(_COLUMN.is_in(suspects.implode())).group_by("column"):
        if len(alike := lookalikes(own["label"]).sort("family", "label")):
            found[column] = alike["label"][:2].to_list()
    return found
