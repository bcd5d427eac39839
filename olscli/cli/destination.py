"""Where the output goes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import typer

from olscli.destination import check_writable, saving, writing_errors
from olscli.errors import UsageError


@contextmanager
def writing(path: str | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces its target only once it is whole."""
    try:
        if path is None:
            with writing_errors("the output"):
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
        else:
            with saving(path) as file:
                yield file
    except BrokenPipeError:
        raise typer.Exit from None


def check_target(path: str, inputs: Sequence[str]) -> None:
    check_writable(path)
    if not os.path.isfile(path):
        return
    from olscli.reading.folders import expanded

    for file in (file for given in inputs for file in expanded(given)):
        with suppress(OSError):
            if os.path.samestat(os.stat(0 if file == "-" else file), os.stat(path)):
                raise UsageError(
                    f"{path} is an input, and -o would overwrite it. Choose another name."
                )
