"""`predict`: fitted values for every row of a file."""

from collections import Counter
from functools import partial
from typing import IO

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.phrases import counted, listed
from olscli.questions.predictor import INTERVALS, Predictor
from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.results import Note
from olscli.sampling import export
from olscli.sampling.lags import read_ahead
from olscli.sampling.sample import Sample
from olscli.sampling.selection import Tally, select
from olscli.spec import Data
from olscli.stats.arrays import Floats


class RowWriter:
    """Predictions for every row. All that can be refused is refused before a row is written."""

    def __init__(
        self, fit: Fit, sample: Sample, new: Data | None, intervals: bool, skip_unseen: bool
    ) -> None:
        self.predictor = predictor = Predictor(fit, sample)
        self.notes, self.intervals, self.new = predictor.notes, intervals, bool(new)
        self.dataset, self.plan = sample.dataset, predictor.plan
        if intervals and predictor.fit.absorbed:
            raise UsageError(
                "--intervals needs standard errors for the effects. Use C(COL), not --absorb."
            )
        if new:
            wanted = [[[field.name for field in predictor.plan_for(False).fields]]]
            Dataset.read(new, wanted, partial(self._check_new, skip_unseen), twice=True)
        if intervals:
            predictor.note_intervals(self.plan.weights is not None)
        self.keys = [
            "fitted",
            *["residual"] * (not new),
            *["prediction", "median"] * bool(predictor.log_unit),
        ]
        self.keys += INTERVALS * intervals
        self.names = export.free_names(self.dataset, self.keys)
        if renamed := [name for name in self.names if name not in self.keys]:
            message = f"The input has columns of the same name, so these are {listed(renamed)}."
            self.notes.append(Note(code="renamed", message=message))

    def write(self, format_: str, out: IO[bytes]) -> None:
        writer = {
            "csv": export.write_csv,
            "parquet": export.write_parquet,
            "json": export.write_json,
        }
        writer[format_](self.dataset, self.plan.fields, self._extend, self.names, out)

    def _has(self, slot: int | None) -> bool:
        return slot is not None and all(
            n in self.dataset.names for n in self.plan.numbers[slot].columns
        )

    def _extend(self, batch: Batch) -> list[Floats]:
        table = np.full((len(self.keys), len(batch.ids)), np.nan)
        selection = select(self.plan, batch)
        block, doubts = self.predictor.coded(selection, self.new)
        pieces = self.predictor.sized(block, self.intervals)
        parts = [self.predictor.columns(piece, self.intervals) for piece in pieces]
        lost = np.logical_or.reduce([np.zeros(len(block.ids), bool), *(d.rows for d in doubts)])
        for out, key in zip(table, self.keys if parts else [], strict=False):
            values = np.concatenate([part[key] for part in parts])
            values[lost] = np.nan
            out[slice(None) if selection.rows is None else selection.rows] = values
        return list(table)

    def _check_new(self, skip_unseen: bool, dataset: Dataset) -> None:
        predictor, self.dataset = self.predictor, dataset
        self.plan = predictor.plan_for(self.intervals and self._has(predictor.plan.weights))

        read_ahead(dataset, self.plan)

        def work(batch: Batch) -> tuple[Tally, list[tuple[str, int, str]]]:
            selection, found = select(self.plan, batch), []
            taken = np.zeros(len(selection.block.ids), bool)
            for code, rows, reason in predictor.coded(selection)[1]:
                if (rows := rows & ~taken).any():
                    taken, row = taken | rows, int(rows.argmax())
                    place = dataset.place(int(selection.block.ids[row]))
                    found.append((code, int(rows.sum()), f"{place}: {reason(row)}"))
            return selection.tally, found

        tally, counts, first = Tally(len(self.plan.numbers)), Counter[str](), dict[str, str]()
        for part, found in dataset.map(self.plan.fields, work):
            tally.merge(part)
            for code, count, message in found:
                if code == "unseen" and not skip_unseen:
                    raise DataError(f"{message} To leave such rows empty, add --skip-unseen.")
                counts[code] += count
                first.setdefault(code, message)
        for (problem, _), (count, row_id) in tally.invalid.items():
            raise DataError(
                f"{problem} in {counted(count, 'row')}, first at {dataset.place(row_id)}."
            )
        tally.doubts.settle(dataset)
        self.notes += dataset.notes + [
            Note(code, f"Left {counted(counts[code], 'row')} empty, the first at {message}")
            for code, message in first.items()
        ]
        predictor.note_extrapolation(tally)
