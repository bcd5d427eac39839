"""Temporary files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from olscli.errors import OlsError


@contextmanager
def writing_temporary() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OlsError(
            f"Cannot write a temporary file in {_folder() or tempfile.tempdir or 'any folder'}: "
            f"{error.strerror}. Set TMPDIR to a folder that you can write to, with free space."
        ) from None


def temporary_file() -> IO[bytes]:
    """Private to the user and nameless, so it is gone however the process ends."""
    with writing_temporary():
        return tempfile.TemporaryFile(dir=_folder())


def _folder() -> str | None:
    """By itself, tempfile would pass over a TMPDIR it cannot use, and put the data elsewhere."""
    return os.environ.get("TMPDIR") or None
