"""Temporary files."""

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
            f"Cannot write a temporary file in {tempfile.tempdir or 'any folder'}: "
            f"{error.strerror}. Free some space, or set TMPDIR to another folder."
        ) from None


def temporary_file() -> IO[bytes]:
    """Private to the user and nameless, so it is gone however the process ends."""
    with writing_temporary():
        return tempfile.TemporaryFile()
