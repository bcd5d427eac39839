"""The levels of categories, clusters, fixed effects and groups.

`Levels` sorts the labels that were seen, so that no result depends on the order of the rows or of
the threads.
"""

from typing import Any

import numpy as np
import polars as pl

from olscli.reading.names import folded
from olscli.sampling.dictionary import Labels
from olscli.sampling.spellings import Meaning, like
from olscli.stats.arrays import Ints

JOINER = "\x1f"  # between the labels of several columns that make one key
REASONS = ("filtered", "missing", "zero_weight", "lag")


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
        if not alike and len(label) > 2 and label[0] == label[-1] in "'\"":
            return self.level_of(label[1:-1])
        return alike[0] if len(alike) == 1 else None

    def mostly_numbers(self) -> bool:
        return self.raw.cast(pl.Float64, strict=False).null_count() < len(self.raw) / 2


def _ranks(values: pl.Series) -> Ints:
    return values.rank("dense").to_numpy().astype(np.int64) - 1
