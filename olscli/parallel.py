"""Threads. polars and numpy release the interpreter lock while they work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")

_available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Each thread holds a chunk of the file, so memory sets the cap.
CORES = min(_available or 1, 6)


def in_order(tasks: Iterable[Callable[[], T] | None]) -> Iterator[T]:
    """Run tasks a few ahead of their consumer. None waits for all the tasks before it."""
    tasks = iter(tasks)
    start = list(islice(tasks, 2))
    if len(start) < 2:
        yield from (task() for task in start if task)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(CORES + 1)
    running: deque[Future[T]] = deque()
    try:
        for task in chain((start.pop(0) for _ in range(2)), tasks):
            if task:
                running.append(pool.submit(copy_context().run, task))
            while len(running) > (CORES + 1 if task else 0):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
        pool.shutdown()  # The next pass's threads can then take over these threads' memory.
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
