"""Labels to integer codes while reading. A label's code is whatever came free."""

import threading

import numpy as np
import polars as pl

from olscli.stats.arrays import Ints, distinct

_SMALL = 1 << 24  # Integers below this are looked up in a table, and others in a sorted list.
_INTEGERS, _TEXTS, _LARGE = range(3)
_PLAIN_NUMBERS = (
    pl.Int64,
    pl.Float64,
    pl.Int32,
    pl.Int16,
    pl.Int8,
    pl.UInt64,
    pl.UInt32,
    pl.UInt16,
)


class Labels:
    """A growing dictionary that threads share."""

    def __init__(self, as_text: bool = False) -> None:
        self._as_text = as_text
        self._categories = pl.Categories.random()
        # polars frees the dictionary along with the last series of its type.
        self._keeper = pl.Series(dtype=pl.Categorical(self._categories))
        # code + 1, for each small integer and for each of polars' own codes of text
        self._tables = [np.zeros(0, np.int32), np.zeros(0, np.int32)]
        self._large = np.zeros(0, np.int64), np.zeros(0, np.int32)  # in order, with code + 1
        self._sizes = [0, 0, 0]
        self._dropped: dict[str, Ints] = {}
        self._lock = threading.Lock()

    @property
    def least(self) -> int:
        """How many labels there are at least: 7 may have come in more than one way."""
        return max(self._sizes)

    def encode(self, labels: pl.Series) -> Ints:
        """A code for each label, or −1 where it is missing."""
        if labels.has_nulls():
            codes = np.full(len(labels), -1, np.int32)
            codes[labels.is_not_null().to_numpy()] = self.encode(labels.drop_nulls())
            return codes
        if labels.is_empty():
            return np.zeros(0, np.int32)
        if labels.dtype in _PLAIN_NUMBERS and not self._as_text:
            numbers = labels.to_numpy()
            least, most = numbers.min(), numbers.max()
            exact = 2**63 if labels.dtype.is_integer() else 2**53
            if -exact < least and most < exact:
                whole = numbers.astype(np.int64, copy=False)
                if labels.dtype.is_integer() or (whole == numbers).all():
                    small = least >= 0 and most < _SMALL and not self._sizes[_LARGE]
                    return (
                        self._coded(_INTEGERS, whole, int(most)) if small else self._listed(whole)
                    )
        if labels.dtype.is_float():  # As the integers are spelt; adding 0 takes the sign off −0.
            labels = (labels + 0.0).cast(pl.String).str.strip_suffix(".0")
        text = labels.cast(pl.String)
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

    def _listed(self, numbers: Ints) -> Ints:
        wanted, inverse = np.unique(numbers, return_inverse=True)
        with self._lock:
            known, codes = self._large
            at = np.searchsorted(known, wanted)
            new = known.take(at, mode="clip") != wanted if len(known) else at == 0
            found = np.empty(len(wanted), np.int32)
            found[~new] = codes[at[~new]]
            if count := int(np.count_nonzero(new)):
                found[new] = np.arange(1, count + 1) + sum(self._sizes)
                self._sizes[_LARGE] += count
                self._large = (
                    np.insert(known, at[new], wanted[new]),
                    np.insert(codes, at[new], found[new]),
                )
        return (found - 1).take(inverse)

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
        labels = pl.Series(np.concatenate([integers, self._large[0]]), dtype=pl.Int64)
        if len(places):
            texts = self._categories.to_series().gather(places)
            labels = pl.concat([labels.cast(pl.String), texts])
        codes = np.r_[
            self._tables[_INTEGERS][integers], self._large[1], self._tables[_TEXTS][places]
        ]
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
