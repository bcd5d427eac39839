"""One pass over many files, in parallel. Small files share a task, and their rows a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import TypeVar

import numpy as np
import polars as pl

from olscli.parallel import in_order
from olscli.reading.reader import Batch, Findings, Task
from olscli.reading.sources import Source
from olscli.reading.table import id_array

T = TypeVar("T")

_SMALL_BYTES = 1 << 17
_FILES_JOINED = 32
_ROWS_JOINED = 50_000


def gathered(
    sources: Sequence[Source],
    tasks: Callable[[Source], Iterator[Task]],
    work: Callable[[Batch], T],
    findings: Findings,
) -> Iterator[T]:
    """The result of `work` on each batch, in order. What is found goes into `findings`."""

    def run(share: Iterable[Task]) -> tuple[list[T], Findings]:
        results, found, waiting = [], Findings(), list[Batch]()
        for task in share:
            batch, more = task()
            found.merge(more)
            if waiting and not _can_join(waiting, batch):
                results.append(work(_joined(waiting)))
                waiting = []
            waiting.append(batch)
        return [*results, work(_joined(waiting))] if waiting else results, found

    def shares() -> Iterator[Iterable[Task]]:
        for small, group in groupby(sources, lambda s: s.state and s.state[0] <= _SMALL_BYTES):
            files = list(group)
            if small and len(files) > 1:
                for at in range(0, len(files), _FILES_JOINED):
                    yield chain(*map(tasks, files[at : at + _FILES_JOINED]))
            else:
                yield from ([task] for source in files for task in tasks(source))

    for results, found in in_order(partial(run, share) for share in shares()):
        findings.merge(found)
        yield from results


def _can_join(waiting: list[Batch], batch: Batch) -> bool:
    def types(batch: Batch) -> list[pl.DataType]:
        return [cells.dtype for cells in (*batch.frame, *batch.raw.values(), *batch.original)]

    return sum(len(b.ids) for b in waiting) < _ROWS_JOINED and types(waiting[0]) == types(batch)


def _joined(batches: list[Batch]) -> Batch:
    def join(*parts: pl.Series) -> pl.Series:
        return pl.concat(parts, rechunk=True)

    if len(batches) == 1:
        return batches[0]
    frames, raws, ids, originals = zip(*batches, strict=True)
    return Batch(
        pl.concat(frames, rechunk=True),
        {name: join(*(raw[name] for raw in raws)) for name in raws[0]},
        np.concatenate([id_array(part) for part in ids]),
        list(map(join, *originals)),
    )
