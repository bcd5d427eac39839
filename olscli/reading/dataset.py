"""All the input files as one table, with columns matched by name."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from olscli.errors import DataError
from olscli.parallel import in_order
from olscli.reading.names import Wanted
from olscli.reading.reader import Batch, Reader
from olscli.reading.sources import LINE_BITS, Source, find_sources
from olscli.reading.values.cells import Converter
from olscli.reading.values.kinds import Field, Kind
from olscli.reading.values.missing import Missing
from olscli.results import Note, distinct_notes
from olscli.spec import Data, Reading

T = TypeVar("T")


class Dataset:
    def __init__(self, sources: list[Source], reading: Reading, wanted: Wanted) -> None:
        self.sources, self.reading, self.wanted = sources, reading, wanted
        self._missing = Missing(reading)
        self.first = self.open(sources[0])
        self.names = self.first.names
        self.notes: list[Note] = []
        self.totals_rows = 0  # left out by the last pass
        self._unread = {sources[0]: self.first}

    @staticmethod
    def of(data: Data, wanted: Wanted, twice: bool = False) -> "Dataset":
        """`twice` copies any pipe to a temporary file, so that it can be read again."""
        sources = find_sources(data.paths)
        for source in sources if twice else []:
            source.keep_for_rereading()
        return Dataset(sources, data.reading, wanted)

    @staticmethod
    def read(data: Data, wanted: Wanted, work: Callable[["Dataset"], T], twice: bool = False) -> T:
        """The result of `work`, which starts again if a later row overturns a guess."""
        return work(Dataset.of(data, wanted, twice))

    @property
    def name(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else "the data"

    def open(self, source: Source) -> Reader:
        source.check_unchanged()
        return Reader(source, self.reading, self.wanted, self._missing)

    def source_of(self, row_id: int) -> Source:
        return self.sources[row_id >> LINE_BITS if len(self.sources) > 1 else 0]

    def place(self, row_id: int) -> str:
        return self.source_of(row_id).place(row_id)

    def kinds(self, names: Sequence[str], alone: Sequence[str] = ()) -> dict[str, Kind]:
        """What each column holds, by the first file that has values in it."""
        found = self.first.kinds(names)
        for source in self.sources[1:]:
            if unseen := [name for name in names if found[name] is None]:
                found |= (self.open(source) if source.state else self.first).kinds(unseen)
        return {name: kind or Kind.NUMBER for name, kind in found.items()}

    def map(
        self,
        fields: Sequence[Field],
        work: Callable[[Batch], T],
        whole: bool = False,
        complain: Callable[[str, str], None] | None = None,
    ) -> Iterator[T]:
        """One pass: `work` runs on each batch, in parallel, and the results come in order."""
        finished: list[tuple[Converter, list[Note]]] = []

        def run(make: Callable[[], Batch], order: list[int]) -> T:
            batch = make()
            return work(batch._replace(original=[batch.original[at] for at in order]))

        def tasks() -> Iterator[Callable[[], T] | None]:
            for source in self.sources:
                reader = self._unread.pop(source, None) or self.open(source)
                reader.converter.complain = complain or reader.converter.complain
                order = self._matched(reader, fields, whole)
                for make in reader.batches(fields, whole):
                    yield make and partial(run, make, order)
                finished.append((reader.converter, reader.table.notes))

        yield from in_order(tasks())
        notes: list[Note] = []
        for converter, table_notes in finished:
            converter.confirm()
            notes += [*table_notes, *converter.notes.values()]
        self.totals_rows = sum(note.code == "total_row" for note in notes)
        self.notes = distinct_notes(notes)

    def _matched(self, reader: Reader, fields: Sequence[Field], whole: bool) -> list[int]:
        """Where a file has the first file's columns, if whole rows are wanted."""
        ours, theirs = self.names.columns, reader.names.columns
        if ours == theirs:
            return list(range(len(ours))) if whole else []
        needed = ours if whole else [field.name for field in fields]
        try:
            order = [reader.names.position(name) for name in needed]
            for name in theirs if whole else []:
                self.names.position(name)
        except DataError as error:
            raise DataError(f"The files' columns do not match. {error}") from None
        return order if whole else []
