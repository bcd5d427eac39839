"""Counts, moments and common values of every column, for `describe`."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.reading.values.kinds import Field, Kind
from olscli.results.describe import ColumnSummary
from olscli.stats.arrays import Floats

MOST_COMMON = 3
# Past this many distinct labels only the commonest are kept, and their counts may be low.
_KEPT_LABELS = 20_000


class Profile(NamedTuple):
    """Of several numeric columns at once. Means are held as an anchor plus a small offset."""

    n: Floats
    anchor: Floats
    offset: Floats
    variation: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(table: Floats) -> "Profile":
        """From a row for each column, with NaN for missing values."""
        low, high = (f.reduce(table, axis=1, initial=np.nan) for f in (np.fmin, np.fmax))
        absent, anchor = np.isnan(table), np.nan_to_num(low)
        n = table.shape[1] - np.count_nonzero(absent, axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            deviations = table - anchor[:, None]
            np.copyto(deviations, 0, where=absent)
            offset = deviations.sum(axis=1) / np.maximum(n, 1)
            deviations -= offset[:, None]
            np.copyto(deviations, 0, where=absent)
            return Profile(n, anchor, offset, np.vecdot(deviations, deviations), low, high)

    def merge(self, other: "Profile") -> "Profile":
        """Chan, Golub and LeVeque's update."""
        n, anchor = self.n + other.n, np.where(self.n > 0, self.anchor, other.anchor)
        share = other.n / np.maximum(n, 1)
        gap = np.where(other.n > 0, (other.anchor - anchor) + other.offset - self.offset, 0)
        variation = self.variation + other.variation + gap * gap * self.n * share
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Profile(n, anchor, self.offset + gap * share, variation, low, high)


def profile(dataset: Dataset) -> tuple[int, dict[str, ColumnSummary], list[str]]:
    """The number of rows, each column's summary, and what a fit would refuse."""
    kinds = dataset.kinds(dataset.names.unique)
    fields = [Field(name, kind, label=kind == Kind.TEXT) for name, kind in kinds.items()]
    numeric, text = ([f for f in fields if f.label == label] for label in (False, True))
    problems: dict[str, str] = {}

    def work(batch: Batch) -> tuple[int, Profile, list[pl.DataFrame]]:
        table = batch.frame.select(f.id for f in numeric).to_numpy().T.astype(float, copy=False)
        counts = [_counts(batch.frame[f.id]) for f in text]
        return len(batch.ids), Profile.of(table.reshape(len(numeric), len(batch.ids))), counts

    def complain(name: str, message: str) -> None:
        problems.setdefault(name, message)

    rows, total = 0, Profile.of(np.zeros((len(numeric), 0)))
    tallies, present = (
        [_counts(pl.Series([], dtype=pl.String))] * len(text),
        np.zeros(len(text), int),
    )
    with np.errstate(invalid="ignore", over="ignore"):
        for size, part, counts in dataset.map(fields, work, complain=complain):
            rows, total = rows + size, total.merge(part)
            present += np.array([int(table["count"].sum()) for table in counts], int)
            tallies = [_merged(a, b) for a, b in zip(tallies, counts, strict=True)]

    found: dict[str, ColumnSummary] = {}
    for field, (n, anchor, offset, variation, low, high) in zip(
        numeric, np.array(total).T.tolist(), strict=True
    ):
        shown = _date if field.kind == Kind.DATE else float
        found[field.name] = ColumnSummary(
            type=field.kind.value,
            n=int(n),
            missing=rows - int(n),
            mean=shown(anchor + offset) if n else None,
            sd=(variation / (n - 1)) ** 0.5 if n > 1 else None,
            min=shown(low) if n else None,
            max=shown(high) if n else None,
        )
    for field, tally, n in zip(text, tallies, present.tolist(), strict=True):
        tally = tally.group_by(pl.col("label").str.normalize("NFC")).sum()
        top = tally.sort("count", "label", descending=[True, False]).head(MOST_COMMON)
        found[field.name] = ColumnSummary(
            type="text", n=n, missing=rows - n, mean=None, sd=None, min=None, max=None,
            most_common=dict(top.iter_rows()),
        )  # fmt: skip
    return rows, {name: found[name] for name in kinds}, list(problems.values())


def _counts(labels: pl.Series) -> pl.DataFrame:
    return labels.drop_nulls().alias("label").value_counts().cast({"count": pl.Int64})


def _merged(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([ours, theirs]).group_by("label").sum() if len(ours) else theirs
    return both.top_k(_KEPT_LABELS, by="count") if len(both) > _KEPT_LABELS else both


def _date(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(
        seconds=round(min(max(days, -719_162), 2_932_896) * 86_400)
    )
    return moment.isoformat(" ").removesuffix(" 00:00:00")
