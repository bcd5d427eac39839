"""`predict`: fitted values for every row of a file."""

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
        self.notes, self.intervals = predictor.notes, intervals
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
        block, unseen = self.predictor.coded(selection)
        parts = [
            self.predictor.columns(part, self.intervals)
            for part in block.split(self.predictor.fit.design.shape[1])
        ]
        lost = np.logical_or.reduce([np.zeros(len(block.ids), bool), *unseen.values()])
        for out, key in zip(table, self.keys if parts else [], strict=False):
            values = np.concatenate([part[key] for part in parts])
            values[lost] = np.nan
            out[slice(None) if selection.rows is None else selection.rows] = values
        return list(table)

    def _check_new(self, skip_unseen: bool, dataset: Dataset) -> None:
        predictor, self.dataset = self.predictor, dataset
        self.plan = predictor.plan_for(self.intervals and self._has(predictor.plan.weights))

        def work(batch: Batch) -> Tally:
            selection = select(self.plan, batch)
            for key, rows in predictor.coded(selection)[1].items():
                if rows.any():
                    place = dataset.place(int(selection.block.ids[int(rows.argmax())]))
                    error = predictor.unseen_error(selection, key, rows, place)
                    if not skip_unseen:
                        raise DataError(f"{error} To leave such rows empty, add --skip-unseen.")
                    first.setdefault(key, str(error))
            return selection.tally

        first: dict[int, str] = {}
        tally = Tally(len(self.plan.numbers))
        for part in dataset.map(self.plan.fields, work):
            tally.merge(part)
        for (problem, _), (count, row_id) in tally.invalid.items():
            raise DataError(
                f"{problem} in {counted(count, 'row')}, first at {dataset.place(row_id)}."
            )
        self.notes += dataset.notes + [Note(code="unseen", message=text) for text in first.values()]
        predictor.note_extrapolation(tally)
