"""All the input files as one table, with columns matched by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import polars as pl

from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.reading.guesses import Complain, Decided, Guesses, Misfit, Overturned
from olscli.reading.names import Wanted, encoding_advice
from olscli.reading.reader import Batch, Kept, Reader, Task
from olscli.reading.sources import LINE_BITS, Frame, Source, find_sources
from olscli.reading.table import TOTALS_NOTE, id_array
from olscli.reading.values.clues import Clues, Question, Topic
from olscli.reading.values.kinds import Field, Kind, sampled, stored_kind, tally
from olscli.reading.values.missing import Missing
from olscli.results import Note, distinct_notes
from olscli.spec import Data, Reading

T = TypeVar("T")
Whole = bool | Literal["lines"]

# Files up to this size are read several to a task, and their rows joined into one batch.
SMALL_BYTES = 1 << 17
_FILES_JOINED = 32
_DEEP_LINE = 10_000


class Findings(NamedTuple):
    """What a pass learns about the files themselves."""

    clues: Clues
    notes: list[Note]
    encodings: dict[str, str]  # the first file in each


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
        self._guesses = Guesses(self.decided, reading, self.place, self._sample)
        self.first = self.open(sources[0])
        self.names = self.first.names
        self._held = {sources[0]: self.first}  # so that no pipe is opened twice
        # Of the last pass:
        self.findings = Findings(Clues(), [], {})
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

    def open(self, source: Source) -> Reader:
        source.check_unchanged()
        return Reader(source, self.reading, self.wanted)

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
    ) -> Iterator[T]:
        """One pass: `work` runs on each batch, in parallel, and the results come in order.

        `whole` also keeps every column's cells; with "lines", a batch may have the rows' own text
        instead. `complain` is told what would be refused.
        """
        self.findings = findings = Findings(Clues(), [], {})
        yield from self._pass(fields, work, whole, findings, strict=complain is None)
        if not self._part:
            self.conclude(fields, [findings], complain)

    def conclude(
        self, fields: Sequence[Field], parts: Sequence[Findings], complain: Complain | None = None
    ) -> None:
        """Apply the rules that need every row, given the findings of each part of a pass."""
        clues, notes = Clues(), distinct_notes(note for part in parts for note in part.notes)
        for part in parts:
            clues.merge(part.clues)
        encodings = {name: file for part in parts[::-1] for name, file in part.encodings.items()}
        self.findings = Findings(clues, notes, encodings)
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
    ) -> Iterator[T]:
        def tasks(source: Source) -> Iterator[Callable[[], _Made]]:
            reader = self._reader(source)
            for task in reader.tasks(
                fields, self.decided.choices, self._kept(reader, fields, whole)
            ):
                yield partial(make, reader, task)
            source.check_unchanged()

        def make(reader: Reader, task: Task) -> _Made:
            batch, clues = task()
            if strict:
                self._guesses.refuse_misfits(clues)
            table = reader.table
            encodings = {table.encoding: reader.source.name} if table.encoding else {}
            return batch, Findings(clues, list(table.notes), encodings)

        def run(makers: Iterable[Callable[[], _Made]]) -> tuple[list[T], list[Findings]]:
            made = [make() for make in makers]
            return [work(b) for b in _joined([batch for batch, _ in made])], [f for _, f in made]

        def runs() -> Iterator[Callable[[], tuple[list[T], list[Findings]]]]:
            for small, group in groupby(self.sources, _is_small):
                sources = list(group)
                if small and len(sources) > 1:
                    for at in range(0, len(sources), _FILES_JOINED):
                        yield partial(run, chain(*map(tasks, sources[at : at + _FILES_JOINED])))
                else:
                    yield from (partial(run, [m]) for source in sources for m in tasks(source))

        notes: dict[Note, None] = {}
        for results, parts in in_order(runs()):
            for part in parts:
                findings.clues.merge(part.clues)
                notes |= dict.fromkeys(part.notes)
                for encoding, file in part.encodings.items():
                    findings.encodings.setdefault(encoding, file)
            yield from results
        findings.notes.extend(notes)

    def _reader(self, source: Source) -> Reader:
        if source not in self._held and _is_pipe(source):
            self._held[source] = self.open(source)
        reader = self._held.get(source)
        source.check_unchanged()
        return reader or self.open(source)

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
        for part in self._pass(fields, work, False, Findings(Clues(), [], {}), strict=False):
            total = [sampled(*pair) for pair in zip(total, part, strict=True)]
        return dict(zip(names, total, strict=True))

    def _kept(self, reader: Reader, fields: Sequence[Field], whole: Whole) -> Kept:
        """Where a file has the first file's columns, if whole rows are wanted."""
        ours, theirs = self.names.distinct, reader.names.distinct
        if ours == theirs:
            table = reader.table
            alike = table.separator == self.first.table.separator and len(table.columns) == len(
                ours
            )
            return Kept(list(range(len(ours))) if whole else [], whole == "lines" and alike)
        needed = ours if whole else [field.name for field in fields]
        try:
            order = [reader.names.position(name) for name in needed]
            for name in theirs if whole else []:
                self.names.position(name)
        except DataError as error:
            raise DataError(f"The files' columns do not match. {error}") from None
        return Kept(order if whole else [])


_Made = tuple[Batch, Findings]


def _is_pipe(source: Source) -> bool:
    return source.state is None and not isinstance(source, Frame)


def _is_small(source: Source) -> bool:
    return bool(source.state and source.state[0] <= SMALL_BYTES)


def _joined(batches: list[Batch]) -> Iterator[Batch]:
    """Each run of batches whose columns have the same types, as one."""

    def types(batch: Batch) -> list[pl.DataType]:
        return [cells.dtype for cells in (*batch.frame, *batch.raw.values(), *batch.original)]

    def join(*parts: pl.Series) -> pl.Series:
        return pl.concat(parts, rechunk=True)

    for _, group in groupby(batches, types) if len(batches) > 1 else [(None, iter(batches))]:
        frames, raws, ids, originals = zip(*group, strict=True)
        if len(frames) == 1:
            yield Batch(frames[0], raws[0], ids[0], originals[0])
        else:
            yield Batch(
                pl.concat(frames, rechunk=True),
                {name: join(*(raw[name] for raw in raws)) for name in raws[0]},
                np.concatenate([id_array(part) for part in ids]),
                list(map(join, *originals)),
            )
