"""Where the output goes."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import typer

from olscli.errors import OlsError, UsageError


@contextmanager
def writing(path: str | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces its target only once it is whole."""
    try:
        if path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                yield device
        else:
            with _replacing(os.path.realpath(path)) as file:
                yield file
    except BrokenPipeError:
        raise typer.Exit from None
    except OSError as error:
        target = path or "the output"
        raise OlsError(f"Cannot write {target}: {error.strerror or error}.") from None


def check_target(path: str, inputs: Sequence[str]) -> None:
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise UsageError(f"Cannot write {path}: give a file's name, in a folder that exists.")
    if not os.path.isfile(path):
        return
    from olscli.reading.folders import expanded

    for file in (file for given in inputs for file in expanded(given)):
        with suppress(OSError):
            read = os.fstat(sys.stdin.fileno()) if file == "-" else os.stat(file)
            if os.path.samestat(read, os.stat(path)):
                raise UsageError(
                    f"{path} is an input, and -o would overwrite it. Choose another name."
                )


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    draft = os.path.join(os.path.dirname(path), f".olscli-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(path):
                shutil.copymode(path, draft)
            yield file
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
