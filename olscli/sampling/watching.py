"""Each row's place in a panel, whether or not the row counts."""

import numpy as np
import polars as pl

from olscli.reading.table import RowIds
from olscli.sampling.blocks import Block
from olscli.sampling.dictionary import Labels
from olscli.sampling.labels import Levels
from olscli.sampling.plan import Plan, evaluated
from olscli.sampling.spool import Handle, Spool
from olscli.stats.stream import Stream


def panel_block(columns: dict[str, pl.Series], ids: RowIds, units: Labels) -> Block:
    """The time and any other numbers, NaN if missing, and the unit's code, −1 if missing."""
    unit, *numbers = columns.values()
    return Block([cells.to_numpy() for cells in numbers], [units.encode(unit)], ids)


class Watcher:
    def __init__(self, plan: Plan) -> None:
        self.spool, self._plan, self._units = Spool(share=0.3), plan, Labels()

    def store(self, frame: pl.DataFrame, ids: RowIds) -> Handle | None:
        plan = self._plan
        block = panel_block(evaluated(frame, plan.watched), ids, self._units)
        if plan.frequency is not None:
            counts = plan.evaluate(frame)[f"number {plan.frequency}"]
            block = block.take(np.flatnonzero(counts.to_numpy() != 0))
        return self.spool.store(block) if len(block.ids) else None

    def blocks(self, units: Levels | None) -> Stream[Block]:
        """Values: the time, then the watched number. Codes: the unit's level in the sample.

        The level is −1 if the unit is missing, or has no row that counts.
        """
        labels = self._units.seen()["label"]
        table = np.append(units.find(labels) if units else np.zeros(1, np.int32), np.int32(-1))
        blocks = Stream[Block](self.spool)
        return blocks.map(lambda block: block._replace(codes=[table.take(block.codes[0])]))
