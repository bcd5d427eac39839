"""olscli spreads blocks over the cores itself, and BLAS's own threads would only compete."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# The limit is the whole process's, so the first call in sets it and the last call out lifts it.
_lock, _limit, _calls = Lock(), ExitStack(), 0


def one_blas_thread(command: Callable[P, T]) -> Callable[P, T]:
    if "OPENBLAS_NUM_THREADS" in os.environ:  # As on the command line, which sets it at the start.
        return command

    @wraps(command)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with _limited():
            return command(*args, **kwargs)

    return limited


@contextmanager
def _limited() -> Iterator[None]:
    import numpy  # noqa: F401  (Only a library that is loaded can be limited.)
    from threadpoolctl import threadpool_limits

    global _calls
    with _lock:
        if not _calls:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _calls += 1
    try:
        yield
    finally:
        with _lock:
            _calls -= 1
            if not _calls:
                _limit.close()
