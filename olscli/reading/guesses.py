"""What is guessed from the first rows, and what happens when later rows disagree.

A guess holds for a whole pass. If it proves wrong, the right answer is recorded and the reading
starts again, so no guess reaches a result.
"""

import re
from collections.abc import Callable, Sequence

import polars as pl

from olscli.errors import DataError
from olscli.phrases import quoted
from olscli.reading.table import Column
from olscli.reading.values import numbers
from olscli.reading.values.clues import Cell, Clues, Place, Question, Topic, misfit
from olscli.reading.values.kinds import CODE, Kind, are_compact_dates, kind_of, stored_kind
from olscli.reading.values.missing import Missing
from olscli.results import Note

Complain = Callable[[str, str], None]  # given a column and a message
# For each column, a sample of the distinct cells in all its rows. None if they cannot be reread.
Sample = Callable[[Sequence[str]], dict[str, pl.DataFrame] | None]

_OPTIONS = {
    ".": "--decimal .",
    ",": "--decimal ,",
    "day": "--date-format %d/%m/%Y",
    "month": "--date-format %m/%d/%Y",
}


class Overturned(DataError):
    """The reading must start again."""


class Misfit(DataError):
    """A cell is not of its column's kind, which may mean that the kind is wrong."""

    column = ""


class Decided:
    """What earlier passes have proved."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.choices: dict[Question, str] = {}
        self.not_dates: set[str] = set()  # columns that only start like 20240131


class Guesses:
    def __init__(
        self,
        decided: Decided,
        missing: Missing,
        date_format: str | None,
        place: Place,
        sample: Sample,
    ) -> None:
        self._decided, self._place, self._sample = decided, place, sample
        self._missing, self._date_format = missing, date_format
        self._guessed: dict[str, Kind | None] = {}
        self._cells: dict[str, pl.Series] = {}  # that each column was judged by
        self._dates: set[str] = set()

    def kinds(
        self,
        names: Sequence[str],
        alone: Sequence[str],
        head: Callable[[Sequence[str]], list[Column]],
    ) -> dict[str, Kind]:
        new = [name for name in names if name not in self._guessed]
        for name, cells, _, _ in head(new) if new else []:
            self._cells[name] = cells
            self._guessed[name] = kind_of(name, cells, self._missing, self._date_format)
            if kind := stored_kind(cells.dtype):
                self._decided.kinds[name] = kind
        self.reconsider([name for name in new if self._guessed[name] is None])
        kinds = {name: self._kind(name) for name in names}
        for name in set(alone) & set(names) - self._decided.not_dates:
            if kinds[name] == Kind.NUMBER and are_compact_dates(self._cells[name]):
                kinds[name] = Kind.DATE
                self._dates.add(name)
        return kinds

    def _kind(self, name: str) -> Kind:
        return self._decided.kinds.get(name) or self._guessed[name] or Kind.NUMBER

    def reconsider(self, names: Sequence[str]) -> bool:
        """Judge these columns on all their rows, where that can be done. True if a kind changes."""
        if not_dates := self._dates.intersection(names):
            self._dates -= not_dates
            self._decided.not_dates |= not_dates
            return True
        names = [
            name for name in names if name in self._guessed and name not in self._decided.kinds
        ]
        samples, changed = (self._sample(names) if names else None) or {}, False
        for name, sample in samples.items():
            cells, counts = sample["cell"], sample["count"]
            kind = kind_of(name, cells, self._missing, self._date_format, counts) or Kind.NUMBER
            changed |= kind != self._kind(name)
            self._decided.kinds[name], self._cells[name] = kind, cells
        return changed

    def refuse_misfits(self, clues: Clues) -> None:
        for name, message in self._misfits(clues):
            error = Misfit(message)
            error.column = name
            raise error

    def conclude(
        self, clues: Clues, can_reread: Callable[[], bool], complain: Complain | None
    ) -> list[Note]:
        """After a pass: start again, refuse, or give the notes."""
        wrong = list(clues.overturned())
        for question, answer, cell in wrong:
            if not can_reread():
                raise DataError(
                    f"{self._place(cell.row_id)}: {cell} shows {question.topic.value}, but the "
                    "rows above were read the other way, and a long pipe cannot be read again. "
                    f"Add {_OPTIONS[answer]}"
                )
            self._decided.choices[question] = answer
        labels = {question.column: answers for question, answers in clues.about(Topic.LABELS)}
        doubted = [
            n for n, found in labels.items() if {"NA", "code"} <= {*found} or "surprise" in found
        ]
        if self.reconsider([*dict(self._misfits(clues)), *doubted]) or wrong:
            raise Overturned("The data changed while it was being read. Run the command again.")
        objections = [*self._misfits(clues), *clues.objections(self._place)]
        objections += [(n, text) for n in doubted if (text := self._label_doubt(n, labels[n]))]
        for name, message in objections:
            if complain is None:
                raise DataError(message)
            complain(name, message)
        return [
            Note(
                "percent", f"Column {quoted(question.column)} has percent signs: 12% is read as 12."
            )
            for question, answers in clues.about(Topic.PERCENT)
            if "with" in answers
        ]

    def _misfits(self, clues: Clues) -> list[tuple[str, str]]:
        found = []
        for question, answers in clues.about(Topic.MISFIT):
            kind, cell = min(answers.items(), key=lambda pair: pair[1])
            if kind in tuple(Kind):
                text = pl.Series([cell.text])
                readable = any(numbers.parse(text, mark)[0] is not None for mark in ".,")
                message = f"{self._place(cell.row_id)}: {misfit(kind, cell, readable)}"
            else:
                message = f"Column {quoted(cell.column)} holds {kind} values."
            found.append((question.column, message))
        return found

    def _label_doubt(self, name: str, found: dict[str, Cell]) -> str | None:
        """Whether a cell that was taken as missing could be a label."""
        if name not in self._guessed:
            return None
        cell, like = None, ""
        if "mark" in found and "surprise" in found and name not in self._decided.kinds:
            cell, like = found["mark"], f"a label like {quoted(found['surprise'].text)}"
        elif "NA" in found and "code" in found:
            others = set(self._missing.removed(name, self._cells[name], text=True).drop_nulls())
            codes = sorted(filter(re.compile(CODE).match, others))
            if not others or (len(codes) > 0.7 * len(others) and "YES" not in codes):
                cell, like = found["NA"], f"a code like {quoted([*codes, found['code'].text][0])}"
        return cell and (
            f"{self._place(cell.row_id)}: {cell.text} in column {quoted(name)} could be {like}, or "
            f"a missing value. Add --no-default-na to keep it, or --na {cell.text} to leave it out."
        )
