"""What other rows decide: each row's lags and leads, and its number.

All the rows are read first, so lags do not depend on the rows' order or on which of them count.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from olscli.errors import DataError, UsageError
from olscli.parallel import in_order
from olscli.reading.dataset import Dataset
from olscli.reading.guesses import Complain
from olscli.reading.reader import Batch
from olscli.reading.table import RowIds, id_array
from olscli.reading.values.kinds import Kind
from olscli.sampling.blocks import Block
from olscli.sampling.dictionary import Labels
from olscli.sampling.doubts import Doubts
from olscli.sampling.matching import NO_KEY, Matches, Repeated
from olscli.sampling.periods import find_step
from olscli.sampling.plan import Plan, evaluated, lines_of, parts_of
from olscli.sampling.spool import Handle, Spool
from olscli.sampling.stored import PackedBatch
from olscli.sampling.twins import levels_of
from olscli.sampling.watching import panel_block
from olscli.stats.arrays import Floats, Ints
from olscli.stats.stream import Stream

T = TypeVar("T")


class _Stored(NamedTuple):
    load: Handle
    first_id: int
    first_row: int
    size: int


def read_ahead(dataset: Dataset, plan: Plan, complain: Complain | None = None) -> "Rows | None":
    """Give a plan its lags in this dataset, if it has any."""
    if not plan.reads_ahead:
        return None
    rows = Rows(dataset, plan, complain)
    plan.derived = rows.derived
    return rows


class Rows:
    """A dataset's batches, kept, and the columns derived from them."""

    def __init__(self, dataset: Dataset, plan: Plan, complain: Complain | None) -> None:
        if plan.has_lags and plan.frequency is not None:
            raise UsageError(
                "With --frequency a row stands for several at one time, so it has no one lag. "
                "Use --weights."
            )
        self._dataset, self._plan = dataset, plan
        self._panel = plan.panel(needed=True) if plan.has_lags else {}
        self._shifted = dict(plan.compiler.shifted)
        self._texts = {
            source: Labels() for source, _ in self._shifted.values() if self._is_text(source)
        }
        self.doubts = Doubts()
        self._stored = list(self._read(complain))
        self._first_ids = [stored.first_id for stored in self._stored]
        self._matches = self._match() if self._shifted and self._stored else None
        self._labels = {source: labels.seen()["label"] for source, labels in self._texts.items()}

    def map(self, work: Callable[[Batch], T]) -> Iterator[T]:
        """As `Dataset.map`, without reading the files again."""
        return self._each(lambda stored: work(stored.load().batch()))

    def derived(self, ids: RowIds) -> list[pl.Series]:
        """The columns of these rows, whatever batch they now come in."""
        if not len(ids):
            kinds = {id_: source in self._labels for id_, (source, _) in self._shifted.items()}
            kinds["row"] = False
            return [
                pl.Series(n, dtype=pl.String if text else pl.Float64) for n, text in kinds.items()
            ]
        first, last = np.searchsorted(self._first_ids, [ids[0], ids[-1]], "right") - 1
        skipped = int(np.searchsorted(id_array(self._stored[first].load().ids), ids[0]))
        columns, start = [], self._stored[first].first_row + skipped
        if "row" in self._plan.compiler.places:
            columns.append(_row_numbers(start, len(ids)))
        if self._matches:
            tables = [self._matches.of_batch(at) for at in range(first, last + 1)]
            table = (np.hstack(tables) if last > first else tables[0])[:, skipped:][:, : len(ids)]
            for (id_, (source, _)), values in zip(self._shifted.items(), table, strict=True):
                cells = pl.Series(id_, values, nan_to_null=True)
                if source in self._labels:
                    cells = self._labels[source].gather(cells.cast(pl.UInt32)).alias(id_)
                columns.append(cells)
        return columns

    def _is_text(self, source: str) -> bool:
        field = self._plan.compiler.fields.get(source)
        return field is not None and (field.label or field.kind == Kind.TEXT)

    def _each(self, work: Callable[[_Stored], T]) -> Iterator[T]:
        return in_order(partial(work, stored) for stored in self._stored)

    def _read(self, complain: Complain | None) -> Iterator[_Stored]:
        fields, spool = self._plan.fields, Spool(share=0.1)
        names, sources = {f.id: f.name for f in fields}, {s for s, _ in self._shifted.values()}
        sources |= set(self._panel["time"].meta.root_names() if self._panel else ())
        numeric = [f for f in fields if f.id in sources and f.is_amount]

        def keep(batch: Batch) -> tuple[Handle, RowIds, Doubts]:
            doubts = Doubts()
            for field in numeric:  # A code reaches other rows even if its own is left out.
                values = batch.frame[field.id].to_numpy()
                doubts.see_numbers(field.name, values, batch.ids, self._plan.compiler.compared)
            return spool.store(PackedBatch.of(batch, names)), batch.ids, doubts

        rows = 0
        for handle, ids, doubts in self._dataset.map(fields, keep, complain=complain):
            self.doubts.merge(doubts)
            if len(ids):
                yield _Stored(handle, int(ids[0]), rows, len(ids))
                rows += len(ids)

    def _frame(self, stored: _Stored, wanted: set[str]) -> pl.DataFrame:
        packed = stored.load()
        columns = packed.frame(wanted)
        columns += [_row_numbers(stored.first_row, stored.size)] if "row" in wanted else []
        return pl.DataFrame(columns + ([lines_of(packed.ids)] if "line" in wanted else []))

    def _placed(self, units: Labels) -> tuple[Spool, Floats]:
        """Each batch's times and units, as a block; and the distinct times."""
        spool = Spool(share=0.1)
        read = {name for part in self._panel.values() for name in part.meta.root_names()}

        def place(stored: _Stored) -> tuple[Handle, Floats]:
            columns = evaluated(self._frame(stored, read), self._panel)
            block = panel_block(columns, stored.load().ids, units)
            return spool.store(block), _distinct(block.values[0])

        seen: list[Floats] = [np.zeros(0)]
        for handle, found in self._each(place):
            spool.handles.append(handle)
            seen.append(found)
            if sum(map(len, seen[1:])) > len(seen[0]):
                seen = [_distinct(*seen)]
        return spool, _distinct(*seen)

    def _levels(self, units: Labels, placed: Spool) -> Ints:
        """For each code of a unit, one that all its spellings share."""
        plan = self._plan
        if not (plan.unit and units.least):
            return np.zeros(1, np.int32)
        blocks = Stream[Block](placed).flat_map(lambda block: block.kept(block.codes[0] >= 0))
        return levels_of(self._dataset, plan, parts_of(plan.unit), units.seen(), blocks, 0).of_code

    def _match(self) -> Matches:
        plan, units = self._plan, Labels()
        spool, times = self._placed(units)
        assert plan.time is not None
        step = find_step(times, plan.time.name, plan.kind(plan.time) == Kind.DATE, plan.step)
        plan.step, ends = step.words, times[[0, -1]] if len(times) else np.zeros(2)
        del times  # A long series has as many as it has rows.
        levels = self._levels(units, spool)
        sources = list(dict.fromkeys(source for source, _ in self._shifted.values()))
        wanted = [(sources.index(source), back) for source, back in self._shifted.values()]
        # Units lie so far apart that no lag reaches from one to another.
        span = int(step.periods(ends)[1]) + 1 + max(abs(back) for _, back in wanted)
        if span * len(levels) >= -NO_KEY // 2:
            raise DataError(f"There are too many steps of {step.words}. Give a longer --step.")

        def keyed(stored: _Stored, handle: Handle) -> tuple[Ints, list[Floats]]:
            block, frame = handle(), self._frame(stored, set(sources))
            time, unit = block.values[0], block.codes[0]
            absent = (unit < 0) | np.isnan(time)
            keys = levels.take(unit) * np.int64(span) + step.periods(
                np.where(absent, ends[0], time)
            )
            keys[absent] = NO_KEY
            return keys, [self._as_numbers(frame[source]) for source in sources]

        try:
            pairs = zip(self._stored, spool.handles, strict=True)
            return Matches([partial(keyed, *pair) for pair in pairs], wanted)
        except Repeated as repeated:
            ids = (self._stored[batch].load().ids[row] for batch, row in repeated.args)
            raise _repeated(plan, *(self._dataset.place(int(id_)) for id_ in ids)) from None

    def _as_numbers(self, cells: pl.Series) -> Floats:
        if cells.name not in self._texts:
            return cells.to_numpy()
        codes = self._texts[cells.name].encode(cells)
        return np.where(codes < 0, np.nan, codes)


def _distinct(*parts: Floats) -> Floats:
    """Without NaN, which sorts last and is not above its neighbour."""
    times = np.concatenate(parts)
    times.sort()
    return times[np.append(~np.isnan(times[:1]), times[1:] > times[:-1])]


def _row_numbers(before: int, count: int) -> pl.Series:
    return pl.Series("row", np.arange(before + 1.0, before + count + 1))


def _repeated(plan: Plan, first: str, second: str) -> DataError:
    assert plan.time is not None
    keys = f"{plan.unit.name} and {plan.time.name}" if plan.unit else plan.time.name
    advice = "If the data is a panel, name its units with --unit."
    if plan.by and not plan.unit:
        advice = f"To take lags within each group, add --unit {'^'.join(n.text for n in plan.by)}"
    if plan.unit:
        advice = "Remove one, or if two columns make a unit, name both, as in --unit 'firm^plant'."
    return DataError(
        f"Two rows have the same {keys}, in steps of {plan.step}, so a lag has no one row to come "
        f"from: {first} and {second}. {advice}"
    )
