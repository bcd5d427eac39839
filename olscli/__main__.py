"""The entry point. It sets the process up for a short life before anything heavy is imported."""

import gc
import os
import sys


def main() -> None:
    # Blocks are spread over the cores already, and starting BLAS's own threads takes time.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(1_000_000, 1_000, 1_000)
    # glibc hands large blocks back to the system, to be faulted in again for the next batch, until
    # it has seen a larger one freed. This one is never touched, so it costs nothing.
    bytes(31 << 20)
    try:
        from olscli.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    # Everything is flushed. Unloading the libraries, or waiting for their threads, only delays.
    os._exit(status)


if __name__ == "__main__":
    main()
