"""All the input files as one table, with columns matched by name."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, TypeVar

import polars as pl

from olscli.errors import DataError
from olscli.reading.gathering import gathered
from olscli.reading.guesses import Complain, Decided, Guesses, Misfit, Overturned
from olscli.reading.names import Wanted, encoding_advice
from olscli.reading.reader import Batch, Findings, Kept, Reader, Task
from olscli.reading.sources import LINE_BITS, Frame, Source, find_sources
from olscli.reading.table import TOTALS_NOTE
from olscli.reading.values.clues import Question, Topic
from olscli.reading.values.kinds import Field, Kind, sampled, stored_kind, tally
from olscli.reading.values.missing import Missing
from olscli.results import Note
from olscli.spec import Data, Reading

T = TypeVar("T")
Whole = bool | Literal["lines"]

# Lines above the data are held in memory from a pipe, up to this many; then it is copied.
_DEEP_LINE = 10_000


class Dataset:
    def __init__(
        self,
        sources: list[Source],
        reading: Reading,
        wanted: Wanted,
        decided: Decided | None = None,
        part: bool = False,
    ) -> None:
        """A `part` of a larger dataset takes what that has `decided`, and concludes nothing."""
        self.sources, self.reading, self.wanted, self._part = sources, reading, wanted, part
        self.missing, self.decided = Missing(reading), decided or Decided()
        self._guesses = Guesses(
            self.decided, self.missing, reading.date_format, self.place, self._sample
        )
        self.first = self.open(sources[0])
        self.names = self.first.names
        self._held = {sources[0]: self.first}  # so that no pipe is opened twice
        # Of the last pass:
        self.findings = Findings()
        self.notes: list[Note] = []
        self.totals_rows = 0
        self._numeric: list[str] = []

    @staticmethod
    def read(data: Data, wanted: Wanted, work: Callable[["Dataset"], T], twice: bool = False) -> T:
        """The result of `work`, which starts again if a later row overturns a guess.

        `twice` copies any pipe to a temporary file, so that it can be read again.
        """
        sources, reading = find_sources(data.paths), data.reading
        start = max(reading.skip_rows or 0, (reading.lines and reading.lines[0]) or 0)
        for source in sources if twice or start > _DEEP_LINE else []:
            source.keep_for_rereading()
        dataset = Dataset(sources, reading, wanted)
        while True:
            try:
                return work(dataset)
            except Overturned:
                pass
            except Misfit as error:
                if not dataset._guesses.reconsider([error.column]):
                    raise
            except DataError as error:
                if len(sources) == 1 or "--lines" not in str(error):
                    raise
                raise DataError(
                    f"{error} (That applies to every file, so unless they are laid out alike, "
                    "edit this one instead.)"
                ) from None

    @property
    def name(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else "the data"

    @property
    def decimal(self) -> str | None:
        """The first file's decimal mark, if an option or the last pass shows it."""
        question = Question(Topic.MARK, file=self.first.source.first_id)
        shown = self.decided.choices.get(question) or self.first.obvious_mark(self._numeric)
        return shown or next(iter(self.findings.clues.shown(question)), None) or self._head_mark()

    def _head_mark(self) -> str | None:
        return self.first.mark_shown(self.first.head(self._numeric))

    def value_labels(self, name: str) -> dict[str, str]:
        """What each code of a column stands for, as in a Stata file."""
        column = self.names.columns[self.names.position(name)] if name in self.names else name
        return self.first.table.value_labels.get(column, {})

    def is_categorical(self, name: str) -> bool:
        """Whether the file itself says that a column holds labels, even if they are digits."""
        return stored_kind(self.first.head([name])[0].cells.dtype) == Kind.TEXT

    def encoding_advice(self, text: str) -> str:
        """For a text that no row holds: a pointer to --encoding, if that could be why."""
        found = (encoding_advice(text, file, e) for e, file in self.findings.encodings.items())
        return "" if self.reading.encoding else next(filter(None, found), "")

    def mark_missing(self, name: str, token: str) -> None:
        """As --na NAME=TOKEN would. Call it before asking for the column's kind."""
        self.missing.add(name, token)
        self.reading = self.reading._replace(na=(*self.reading.na, f"{name}={token}"))

    def open(self, source: Source) -> Reader:
        return Reader(source, self.reading, self.wanted, self.missing)

    def source_of(self, row_id: int) -> Source:
        return self.sources[row_id >> LINE_BITS if len(self.sources) > 1 else 0]

    def place(self, row_id: int) -> str:
        return self.source_of(row_id).place(row_id)

    def kinds(self, names: Sequence[str], alone: Sequence[str] = ()) -> dict[str, Kind]:
        """What each column holds. Those that stand `alone` may be dates such as 20240131."""
        return self._guesses.kinds(names, alone, self.first.head)

    def map(
        self,
        fields: Sequence[Field],
        work: Callable[[Batch], T],
        whole: Whole = False,
        complain: Complain | None = None,
        decimals: Sequence[str] = (),
    ) -> Iterator[T]:
        """One pass: `work` runs on each batch, in parallel, and the results come in order.

        `whole` also keeps every column's cells; with "lines", a batch may have the rows' own text
        instead, and those of `decimals` may come as numbers. `complain` is told what would be
        refused.
        """
        self.findings = findings = Findings()
        yield from self._pass(fields, work, whole, findings, complain is None, decimals)
        for reader in self._held.values():
            reader.table.finish()
        if not self._part:
            self.conclude(fields, [findings], complain)

    def conclude(
        self, fields: Sequence[Field], parts: Sequence[Findings], complain: Complain | None = None
    ) -> None:
        """Apply the rules that need every row, given the findings of each part of a pass."""
        self.findings = Findings()
        for part in parts:
            self.findings.merge(part)
        clues, notes = self.findings.clues, list(self.findings.notes)
        self._numeric = [f.name for f in fields if f.is_amount]
        self.totals_rows = sum(note.code == TOTALS_NOTE for note in notes)
        self.notes = notes + self._guesses.conclude(clues, self._can_reread, complain)

    def _pass(
        self,
        fields: Sequence[Field],
        work: Callable[[Batch], T],
        whole: Whole,
        findings: Findings,
        strict: bool,
        decimals: Sequence[str] = (),
    ) -> Iterator[T]:
        def checked(task: Task) -> tuple[Batch, Findings]:
            batch, found = task()
            self._guesses.refuse_misfits(found.clues)
            return batch, found

        def tasks(source: Source) -> Iterator[Task]:
            reader = self._reader(source)
            kept = self._kept(reader, fields, whole)
            own = [
                at for at in map(reader.names.position, decimals) if at < len(reader.table.columns)
            ]
            kept = kept._replace(decimals=own)
            for task in reader.tasks(fields, self.decided.choices, kept):
                yield partial(checked, task) if strict else task
            source.check_unchanged()

        return gathered(self.sources, tasks, work, findings)

    def _reader(self, source: Source) -> Reader:
        if source not in self._held and _is_pipe(source):
            self._held[source] = self.open(source)
        source.check_unchanged()
        return self._held.get(source) or self.open(source)

    def _can_reread(self) -> bool:
        return all(self._reader(s).table.repeatable for s in self.sources if _is_pipe(s))

    def _sample(self, names: Sequence[str]) -> dict[str, pl.DataFrame] | None:
        """Of the distinct cells in all the rows of these columns. None if that needs a pipe."""
        if not self._can_reread():
            return None

        def work(batch: Batch) -> list[pl.DataFrame]:
            return [sampled(tally(batch.raw[name])) for name in names]

        fields = [Field(name, Kind.TEXT, label=True) for name in names]
        total = [tally(pl.Series(dtype=pl.String))] * len(names)
        for part in self._pass(fields, work, False, Findings(), strict=False):
            total = [sampled(*pair) for pair in zip(total, part, strict=True)]
        return dict(zip(names, total, strict=True))

    def _kept(self, reader: Reader, fields: Sequence[Field], whole: Whole) -> Kept:
        """Where a file has the first file's columns, if whole rows are wanted."""
        ours, theirs = self.names.distinct, reader.names.distinct
        if ours == theirs:
            table, first = reader.table, self.first.table
            alike = table.separator == first.separator and len(table.columns) == len(ours)
            return Kept(list(range(len(ours))) if whole else [], whole == "lines" and alike)
        needed = ours if whole else [field.name for field in fields]
        try:
            order = [reader.names.position(name) for name in needed]
            for name in theirs if whole else []:
                self.names.position(name)
        except DataError as error:
            raise DataError(f"The files' columns do not match. {error}") from None
        return Kept(order if whole else [])


def _is_pipe(source: Source) -> bool:
    return source.state is None and not isinstance(source, Frame)
