"""One pass that summarises every chosen column, for `describe`."""

from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from olscli.errors import DataError
from olscli.phrases import listed, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.reading.table import id_array
from olscli.reading.values.kinds import Field, Kind
from olscli.results import Note
from olscli.results.describe import ColumnSummary
from olscli.sampling.doubts import Doubts
from olscli.sampling.lags import read_ahead
from olscli.sampling.plan import Plan
from olscli.sampling.spellings import WAYS_OUT
from olscli.sampling.spool import Handle
from olscli.sampling.summaries import common
from olscli.sampling.summaries.moments import Pairs, Spread
from olscli.sampling.summaries.quartiles import EXACT, Quartiles
from olscli.stats.arrays import Floats


class _Part(NamedTuple):
    rows: int
    left_out: int
    spread: Spread
    pairs: Pairs | None
    kept: Handle
    labels: pl.DataFrame
    doubts: Doubts


class Profile:
    """Of the rows that the plan's condition keeps."""

    def __init__(self, dataset: Dataset, plan: Plan, names: list[str], correlate: bool) -> None:
        self._dataset, self._plan, self._names, self._correlate = dataset, plan, names, correlate
        fields = [Field(name, plan.kinds[name], plan.kinds[name] == Kind.TEXT) for name in names]
        self._numeric, self._text = ([f for f in fields if f.label == t] for t in (False, True))
        self._quartiles = Quartiles(len(self._numeric))
        self._problems: dict[str, str] = {}
        self.rows = self.left_out = 0
        self._spread = Spread.of(np.zeros((len(self._numeric), 0)))
        self._pairs: Pairs | None = None
        self._labels, self._doubts = common.label_counts([]), Doubts()
        self._present = np.zeros(len(self._text), np.int64)

        deciding = {field.name for field in plan.fields}
        plan.compiler.fields |= {field.id: field for field in fields}

        def complain(name: str, message: str) -> None:
            if name in deciding:  # The rows themselves would be wrong.
                raise DataError(message)
            self._problems.setdefault(name, message)

        rows = read_ahead(dataset, plan, complain)
        batches = rows.map if rows else partial(dataset.map, plan.fields, complain=complain)
        for part in batches(self._part):
            self._add(part)
        self._labels = common.ranked(self._labels, dataset.reading.spellings)

    @np.errstate(invalid="ignore", over="ignore")
    def _part(self, batch: Batch) -> _Part:
        plan, doubts = self._plan, Doubts()
        frame, ids = batch.frame, id_array(batch.ids)
        if plan.where is not None:
            frame = plan.frame_of(batch)
            doubts.see_texts(plan.compiler.sought, frame, ids)
            keep = plan.evaluate(frame)["where"].fill_null(False)
            frame, ids = frame.filter(keep), ids[keep.to_numpy()]
        columns = frame.to_dict()
        table = np.empty((len(self._numeric), len(ids)))
        for row, field in zip(table, self._numeric, strict=True):
            row[:] = columns[field.id].cast(pl.Float64).to_numpy()
        spread = Spread.of(table)
        for at, field in enumerate(self._numeric):
            low, high = spread.low[at], spread.high[at]
            if (
                field.kind == Kind.NUMBER
                and low <= high
                and not doubts.see_range(field.name, low, high)
            ):
                doubts.see_numbers(field.name, table[at], ids, plan.compiler.compared)
        return _Part(
            len(ids),
            len(batch.ids) - len(ids),
            spread,
            Pairs.of(table, spread.anchor + spread.offset) if self._correlate else None,
            self._quartiles.store(table, ids),
            common.label_counts([columns[field.id] for field in self._text]),
            doubts,
        )

    @np.errstate(invalid="ignore", over="ignore")
    def _add(self, part: _Part) -> None:
        self.rows, self.left_out = self.rows + part.rows, self.left_out + part.left_out
        self._spread = self._spread.merge(part.spread)
        self._quartiles.add(part.kept, self._spread.n)
        if part.pairs:
            self._pairs = self._pairs.merge(part.pairs) if self._pairs else part.pairs
        np.add.at(self._present, part.labels["column"].to_numpy(), part.labels["count"].to_numpy())
        self._labels = common.merged(self._labels, part.labels, len(self._text))
        self._doubts.merge(part.doubts)

    def columns(self) -> dict[str, ColumnSummary]:
        found, table = {}, np.c_[np.array(self._spread).T, self._quartiles.values()]
        for field, row in zip(self._numeric, table.tolist(), strict=True):
            n, anchor, offset, variation, low, high, *quartiles = row
            shown = _date if field.kind == Kind.DATE else float
            mean, low, high, q1, median, q3 = (
                shown(value) if n else None for value in (anchor + offset, low, high, *quartiles)
            )
            sd = (variation / (n - 1)) ** 0.5 if n > 1 else None
            counts = field.kind.value, int(n), self.rows - int(n)
            found[field.name] = ColumnSummary(*counts, mean, sd, low, high, q1, median, q3)
        commonest = common.commonest(self._labels)
        for at, (field, n) in enumerate(zip(self._text, self._present.tolist(), strict=True)):
            found[field.name] = ColumnSummary(
                "text", n, self.rows - n, None, None, None, None, None, None, None,
                commonest.get(at, {}),
            )  # fmt: skip
        return {name: found[name] for name in self._names}

    @np.errstate(invalid="ignore", over="ignore")
    def correlations(self) -> dict[str, dict[str, float]]:
        names = [field.name for field in self._numeric]
        table: Floats = np.full((len(names),) * 2, np.nan)
        table = self._pairs.correlations() if self._pairs else table
        rows = (dict(zip(names, row, strict=True)) for row in table.tolist())
        return dict(zip(names, rows, strict=True))

    def notes(self) -> list[Note]:
        """Among them, what a fit would refuse."""
        notes = [Note("unreadable", message) for message in self._problems.values()]
        notes += self._doubts.settle(self._dataset, refuse_codes=False)
        twins = {} if self._dataset.reading.spellings else common.twins(self._labels)
        for at, (one, other) in sorted(twins.items()):
            both = f"{quoted(self._text[at].name)} has both {quoted(one)} and {quoted(other)}."
            notes.append(Note("similar_levels", f"{both} {WAYS_OUT}"))
        if long := [
            f.name for f, n in zip(self._numeric, self._spread.n, strict=True) if n > EXACT
        ]:
            message = (
                f"The quartiles and medians of {listed(long, 3)} are approximate: beyond "
                f"{EXACT:,} values, they come from an even sample of at least {EXACT // 2:,}."
            )
            notes.append(Note("approximate", message))
        return notes


def _date(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(
        seconds=round(min(max(days, -719_162), 2_932_896) * 86_400)
    )
    return moment.isoformat(" ").removesuffix(" 00:00:00")
