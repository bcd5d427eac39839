"""The entry point. It sets the process up for a short life before anything heavy is imported."""

import gc
import os
import sys
from contextlib import suppress

# Below these caps, in MB, the libraries may abort as they start their threads.
_LEAST_MEMORY = {"RLIMIT_AS": 340, "RLIMIT_DATA": 120}


def main() -> None:
    # Blocks are spread over the cores already, and starting BLAS's own threads takes time.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(1_000_000, 1_000, 1_000)
    _fill_closed_streams()
    caps = _memory_caps()
    try:
        if caps:
            _live_within(caps)
        _tune_malloc()
        from olscli.cli.app import run
        from olscli.cli.signals import end_on_signals

        end_on_signals()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except BaseException as error:
        # Under a cap, each library that cannot load or start a thread fails in a way of its own.
        if not caps:
            raise
        message = (
            f"Error: {type(error).__name__} under a memory limit of {min(caps.values()):,} MB. "
            "Raise the limit, as with ulimit -v or -d.\n"
        )
        with suppress(OSError):
            os.write(2, message.encode())
        status = 1
    # Everything is flushed. Unloading the libraries, or waiting for their threads, only delays.
    os._exit(status)


def _tune_malloc() -> None:
    """glibc keeps spare memory for each thread, yet hands back large blocks that we soon need."""
    if sys.platform == "linux":
        import ctypes

        arenas, mapped_from, trimmed_from = -8, -3, -1  # M_ARENA_MAX and so on, of mallopt(3)
        with suppress(AttributeError):
            for parameter, value in (
                (arenas, 1),
                (mapped_from, 32 << 20),
                (trimmed_from, 64 << 20),
            ):
                ctypes.CDLL(None).mallopt(parameter, value)


def _fill_closed_streams() -> None:
    """Or a file opened later would take a closed stream's number, and receive its output."""
    if sys.stdin is None:
        os.open(os.devnull, os.O_WRONLY)
    if sys.stdout is None:  # Opened for reading, so that output still fails rather than vanishes.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")


def _memory_caps() -> dict[str, int]:
    if sys.platform != "linux":
        return {}
    import resource

    caps = {name: resource.getrlimit(getattr(resource, name))[0] for name in _LEAST_MEMORY}
    return {name: cap >> 20 for name, cap in caps.items() if cap != resource.RLIM_INFINITY}


def _live_within(caps: dict[str, int]) -> None:
    """A cap counts memory that is only reserved, and allocators reserve some for each thread."""
    if any(cap < _LEAST_MEMORY[name] for name, cap in caps.items()):
        raise MemoryError
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,background_thread:false")
    os.environ["RUST_BACKTRACE"] = "0"


if __name__ == "__main__":
    main()
