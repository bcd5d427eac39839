"""Parsed blocks kept for later passes, so that no input is parsed twice."""

import mmap
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import IO, Any, TypeVar

from olscli import progress
from olscli.parallel import CORES, in_order
from olscli.temporary import temporary_file, writing_temporary

S = TypeVar("S")
Handle = Callable[[], Any]

MEMORY_BYTES = 96 << 20


class Spool:
    """Holds items in memory up to a budget, and the rest in a temporary file."""

    def __init__(self, share: float = 1) -> None:
        self.handles: list[Handle] = []
        self._room = MEMORY_BYTES * share
        self._file: IO[bytes] | None = None
        self._end = 0
        self._lock = threading.Lock()

    def store(self, item: object) -> Handle:
        """Keep an item, from any thread. Append the handle to `handles` to give it its place."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
        edges = [0]
        for buffer in buffers:
            edges.append(edges[-1] + _rounded_up(buffer.raw().nbytes, 64))
        with self._lock, writing_temporary():
            self._room -= edges[-1]
            if self._room >= 0 or not edges[-1]:
                return lambda: item
            file = self._file = self._file or temporary_file()
            start = self._end
            self._end += _rounded_up(edges[-1], mmap.ALLOCATIONGRANULARITY)
            for edge, buffer in zip(edges, buffers, strict=False):
                file.seek(start + edge)
                file.write(buffer.raw())
            file.flush()
        spans = [(edge, edge + b.raw().nbytes) for edge, b in zip(edges, buffers, strict=False)]
        return partial(_load, file, start, outline, spans)

    def __iter__(self) -> Iterator[Any]:
        return _loaded(self.handles)

    def each(self, run: Callable[[Iterable[Any]], S]) -> Iterable[S]:
        count = len(self.handles)
        progress.begin("Computing", count)
        lanes = max(min(CORES, count), 1)
        edges = [count * lane // lanes for lane in range(lanes + 1)]
        return in_order(partial(run, _loaded(self.handles[a:b])) for a, b in pairwise(edges))


def _loaded(handles: list[Handle]) -> Iterator[Any]:
    for handle in handles:
        yield handle()
        progress.advance(1)


def _load(file: IO[bytes], start: int, outline: bytes, spans: list[tuple[int, int]]) -> Any:
    length = max(end for begin, end in spans if end > begin)
    view = memoryview(mmap.mmap(file.fileno(), length, offset=start))
    return pickle.loads(outline, buffers=[view[begin:end] for begin, end in spans])


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
