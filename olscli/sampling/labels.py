"""Labels to integer codes: for categories, clusters, fixed effects and groups.

While reading, a label's code is whatever came free. Afterwards `Levels` sorts the labels, so that
no result depends on the order of the rows or of the threads.
"""

import threading
from typing import Any

import numpy as np
import polars as pl

from olscli.reading.names import folded
from olscli.sampling.spellings import Meaning, like
from olscli.stats.arrays import Ints, distinct

JOINER = "\x1f"  # between the labels of several columns that make one key
REASONS = ("filtered", "missing", "zero_weight", "lag")

_SMALL = 1 << 24  # Integers below this are looked up in a table, and never become text.
_INTEGERS, _TEXTS = 0, 1


class Labels:
    """A growing dictionary that threads share."""

    def __init__(self, as_text: bool = False) -> None:
        self._as_text = as_text
        self._categories = pl.Categories.random()
        # polars frees the dictionary along with the last series of its type.
        self._keeper = pl.Series(dtype=pl.Categorical(self._categories))
        # code + 1, for each small integer and for each of polars' own codes of text
        self._tables = [np.zeros(0, np.int32), np.zeros(0, np.int32)]
        self._sizes = [0, 0]
        self._dropped: dict[str, Ints] = {}
        self._lock = threading.Lock()

    @property
    def least(self) -> int:
        """How many labels there are at least: 7 may have come both as an integer and as text."""
        return max(self._sizes)

    def encode(self, labels: pl.Series) -> Ints:
        """A code for each label, or −1 where it is missing."""
        if labels.has_nulls():
            codes = np.full(len(labels), -1, np.int32)
            codes[labels.is_not_null().to_numpy()] = self.encode(labels.drop_nulls())
            return codes
        if labels.is_empty():
            return np.zeros(0, np.int32)
        if labels.dtype.is_numeric() and labels.dtype != pl.Int128 and not self._as_text:
            numbers = labels.to_numpy()
            if numbers.min() >= 0 and (most := numbers.max()) < _SMALL:
                whole = numbers.astype(np.intp, copy=False)
                if labels.dtype.is_integer() or (whole == numbers).all():
                    return self._coded(_INTEGERS, whole, int(most))
        text = labels.cast(pl.String)
        text = text.str.strip_suffix(".0") if labels.dtype.is_float() else text
        places = text.cast(self._keeper.dtype).to_physical().to_numpy().astype(np.intp)
        return self._coded(_TEXTS, places, int(places.max()))

    def _coded(self, kind: int, places: Ints, most: int) -> Ints:
        table = self._tables[kind]
        if most >= len(table) or not (codes := table.take(places)).all():
            with self._lock:
                table = self._tables[kind] = _widened(self._tables[kind], most + 1)
                new = distinct(places[table.take(places) == 0])
                table[new] = np.arange(1, len(new) + 1) + sum(self._sizes)
                self._sizes[kind] += len(new)
            codes = table.take(places)
        return codes - 1

    def count_dropped(self, reason: str, labels: pl.Series, copies: Ints | None) -> None:
        each = 1 if copies is None else copies[labels.is_not_null().to_numpy()]
        codes = self.encode(labels.drop_nulls())
        with self._lock:
            counts = _widened(self._dropped.get(reason, np.zeros(0, np.int64)), sum(self._sizes))
            np.add.at(counts, codes, each)
            self._dropped[reason] = counts

    def seen(self) -> pl.DataFrame:
        """A row for each code: its label, and for each reason its rows that were left out."""
        integers, places = (np.flatnonzero(table) for table in self._tables)
        labels = pl.Series(integers, dtype=pl.Int64)
        if len(places):
            texts = self._categories.to_series().gather(places)
            labels = pl.concat([labels.cast(pl.String), texts])
        codes = np.concatenate([self._tables[_INTEGERS][integers], self._tables[_TEXTS][places]])
        order = np.empty(size := len(codes), np.uint32)
        order[codes - 1] = np.arange(size)
        counts = {reason: _widened(c, size)[:size] for reason, c in self._dropped.items()}
        return pl.DataFrame({"label": labels.gather(order), **counts})


def _widened(table: Ints, size: int) -> Ints:
    if size <= len(table):
        return table
    wider = np.zeros(2 * size, table.dtype)  # Pages that are never touched take no memory.
    wider[: len(table)] = table
    return wider


def parts_in(labels: pl.Series, parts: int) -> list[pl.Series]:
    """Each column's share of a key's labels."""
    if parts == 1:
        return [labels]
    return labels.cast(pl.String).str.splitn(JOINER, parts).struct.unnest().get_columns()


def shown(label: object) -> str:
    """A label as a message gives it."""
    return str(label).replace(JOINER, ":")


class Levels:
    """The distinct labels of one key, in order: by value if all are numbers, else by code point."""

    def __init__(
        self, seen: pl.DataFrame, values: list[pl.Series], meanings: list[Meaning | None]
    ) -> None:
        """For each column of the key: what each code stands for, and what other spellings mean."""
        self.raw, self._meanings = seen["label"], meanings
        rank = _ranks(values[0])
        for part in values[1:]:
            rank = _ranks(pl.Series(rank * len(part) + _ranks(part)))
        self.of_code: Ints = rank.astype(np.int32)
        self.size = int(rank.max(initial=-1)) + 1
        example = np.zeros(self.size, np.int64)
        example[rank] = np.arange(len(rank))
        self._values = [part.gather(example) for part in values]
        self.dropped = {reason: np.zeros(self.size, np.int64) for reason in REASONS}
        for reason in set(REASONS) & set(seen.columns):
            np.add.at(self.dropped[reason], rank, seen[reason].to_numpy())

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
        dictionary = Labels()
        codes = dictionary.encode(labels)
        parts = parts_in(dictionary.seen()["label"], len(self._values))
        asked, known = {}, {}
        for at, (values, meaning) in enumerate(zip(self._values, self._meanings, strict=True)):
            pair = like(parts[at], values), values
            asked[str(at)], known[str(at)] = map(meaning, pair) if meaning else pair
        table = pl.DataFrame(known).with_row_index()
        table = table.unique(list(known), keep="first") if any(self._meanings) else table
        found = pl.DataFrame(asked).join(table, list(known), "left", maintain_order="left")
        return np.append(found["index"].cast(pl.Int32).fill_null(-1), np.int32(-1)).take(codes)

    def level_of(self, label: str) -> int | None:
        """The level that a user means, ignoring case if that leaves only one."""
        if (level := int(self.find(pl.Series([label]))[0])) >= 0:
            return level
        alike = [i for i, name in enumerate(self.names()) if folded(name) == folded(label)]
        return alike[0] if len(alike) == 1 else None

    def mostly_numbers(self) -> bool:
        return self.raw.cast(pl.Float64, strict=False).null_count() < len(self.raw) / 2


def _ranks(values: pl.Series) -> Ints:
    return values.rank("dense").to_numpy().astype(np.int64) - 1
