"""Labels to integer codes: for categories, clusters, fixed effects and groups.

While reading, a label's code is whatever came free. Afterwards `Levels` sorts the labels, so that
no result depends on the order of the rows or of the threads.
"""

import threading
from typing import Any

import numpy as np
import polars as pl

from olscli.reading.names import folded
from olscli.stats.arrays import Ints, distinct

JOINER = "\x1f"  # between the labels of several columns that make one key
REASONS = ("filtered", "missing", "zero_weight", "lag")

_TABLE_SIZE = 1 << 24


class Labels:
    """A growing dictionary that threads share."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # polars frees the dictionary along with the last series of its type.
        self._keeper = pl.Series(dtype=pl.Categorical(self._categories))
        # code + 1 for small integers. Pages that are never touched take no memory.
        self._table = np.zeros(_TABLE_SIZE, np.int32)
        self._dropped = np.zeros((len(REASONS), 0), np.int64)
        self._lock = threading.Lock()

    def encode(self, labels: pl.Series) -> Ints:
        if labels.dtype.is_integer() and labels.dtype != pl.Int128 and len(labels):
            numbers = labels.to_numpy()
            if numbers.min() >= 0 and numbers.max() < _TABLE_SIZE:
                codes = self._table.take(numbers.astype(np.intp, copy=False))
                if not codes.all():
                    new = distinct(numbers[codes == 0])
                    self._table[new] = self._by_text(pl.Series(new)) + 1
                    codes = self._table[numbers]
                return codes - 1
        return self._by_text(labels)

    def _by_text(self, labels: pl.Series) -> Ints:
        codes = labels.cast(pl.String).cast(self._keeper.dtype).to_physical()
        return codes.to_numpy().astype(np.int32)

    def count_dropped(self, reason: str, labels: pl.Series, copies: Ints | None) -> None:
        copies = None if copies is None else copies[labels.is_not_null().to_numpy()]
        counts = np.bincount(self.encode(labels.drop_nulls()), copies).astype(np.int64)
        with self._lock:
            self._dropped = _widened(self._dropped, len(counts))
            self._dropped[REASONS.index(reason), : len(counts)] += counts

    def seen(self) -> pl.DataFrame:
        """A row for each code: its label, and its rows that were left out."""
        labels = self._categories.to_series()
        counts = _widened(self._dropped, len(labels))
        return pl.DataFrame({"label": labels, **dict(zip(REASONS, counts, strict=True))})


def _widened(counts: Ints, size: int) -> Ints:
    return (
        np.pad(counts, ((0, 0), (0, size - counts.shape[1]))) if size > counts.shape[1] else counts
    )


class Levels:
    """The distinct labels of one key, in order: by value if all are numbers, else by code point."""

    def __init__(self, seen: pl.DataFrame, parts: int = 1) -> None:
        self.raw = seen["label"]
        values = [_canonical(labels) for labels in _split(self.raw, parts)]
        rank = _ranks(values[0])
        for part in values[1:]:
            rank = _ranks(pl.Series(rank * len(part) + _ranks(part)))
        self.of_code: Ints = rank.astype(np.int32)
        self.size = int(rank.max(initial=-1)) + 1
        example = np.zeros(self.size, np.int64)
        example[rank] = np.arange(len(rank))
        self._values = [part.gather(example) for part in values]
        self.dropped = {
            reason: np.bincount(rank, seen[reason].to_numpy(), self.size).astype(np.int64)
            for reason in REASONS
        }

    @property
    def numeric(self) -> bool:
        return len(self._values) == 1 and self._values[0].dtype.is_numeric()

    def values(self, part: int = 0) -> list[Any]:
        return self._values[part].to_list()

    def names(self) -> list[str]:
        parts = (
            [str(v).removesuffix(".0" if part.dtype.is_numeric() else "") for v in part.to_list()]
            for part in self._values
        )
        return [":".join(names) for names in zip(*parts, strict=True)]

    def find(self, labels: pl.Series) -> Ints:
        """The level of each label, or −1."""
        parts = zip(_split(labels.cast(pl.String), len(self._values)), self._values, strict=True)
        asked = pl.DataFrame({str(at): _like(*pair) for at, pair in enumerate(parts)})
        known = pl.DataFrame(dict(zip(asked.columns, self._values, strict=True)))
        found = asked.join(known.with_row_index(), asked.columns, "left", maintain_order="left")
        return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()

    def level_of(self, label: str) -> int | None:
        """The level that a user means, ignoring case if that leaves only one."""
        if (level := int(self.find(pl.Series([label]))[0])) >= 0:
            return level
        alike = [i for i, name in enumerate(self.names()) if folded(name) == folded(label)]
        return alike[0] if len(alike) == 1 else None

    def mostly_numbers(self) -> bool:
        return self.raw.cast(pl.Float64, strict=False).null_count() < len(self.raw) / 2

    def lookalikes(self) -> tuple[str, str] | None:
        """Two labels that differ only in case, punctuation, accents or leading zeros."""
        if self._values[0].dtype.is_numeric() or self.size > 100_000:
            return None
        labels = self._values[0].unique(maintain_order=True)
        bare = labels.str.normalize("NFKD").str.to_lowercase()
        bare = bare.str.replace_all(r"^0+|[\s\p{M}\p{Pi}\p{Pf}_.,;:!?'\x22()/]|-\b", "")
        repeated = bare.filter(bare.is_duplicated())
        if repeated.is_empty():
            return None
        twins = labels.filter(bare == repeated[0])
        return twins[0], twins[1]


def shown(label: object) -> str:
    """A label as a message gives it."""
    return str(label).replace(JOINER, ":")


def _split(labels: pl.Series, parts: int) -> list[pl.Series]:
    if parts == 1:
        return [labels]
    return labels.str.splitn(JOINER, parts).struct.unnest().get_columns()


def _like(text: pl.Series, known: pl.Series) -> pl.Series:
    if not known.dtype.is_numeric():
        return text.str.normalize("NFC")
    return (_whole(text) if known.dtype.is_integer() else text).cast(known.dtype, strict=False)


def _ranks(values: pl.Series) -> Ints:
    return values.rank("dense").to_numpy().astype(np.int64) - 1


def _whole(labels: pl.Series) -> pl.Series:
    """Without a fraction of zeros. Three of them could be thousands, so they stay."""
    marked = labels.str.contains_any([".", ","]).any()
    return labels.str.replace(r"[.,](0{0,2}|0{4,})$", "") if marked else labels


def _canonical(labels: pl.Series) -> pl.Series:
    """Numbers if that loses nothing, so that 7 and 7.0 are one label, but 007 is another."""
    if not labels.str.contains("^0[0-9]").any():
        for dtype in (pl.Int64, pl.UInt64):
            if not (whole := _whole(labels).cast(dtype, strict=False)).null_count():
                return whole
        values = labels.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if (
            not values.null_count()
            and labels.str.contains(r"^-?[0-9]{0,15}([.][0-9]+|,[0-9]{1,2})?(e-[0-9]+)?$").all()
        ):
            return values
    return labels.str.normalize("NFC")
