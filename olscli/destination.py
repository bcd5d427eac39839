"""Writing a file so that a failure, or an interrupt, loses nothing."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from olscli.errors import OlsError, UsageError
from olscli.temporary import temporary_file

_drafts: set[str] = set()


@contextmanager
def saving(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file is replaced only once its successor is whole. A device or pipe is written through."""
    check_writable(path := os.fspath(path))
    with writing_errors(path):
        if (descriptor := _descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                yield stream
        elif is_stream(path):
            with open(path, "wb") as stream:
                yield stream
        else:
            with _replacing(os.path.realpath(path)) as file:
                yield file


@contextmanager
def writing_errors(target: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OlsError(f"Cannot write {target}: {error.strerror or error}.") from None


def is_stream(path: str) -> bool:
    """Whether this names a device, a pipe or an open descriptor, rather than a file to replace."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def check_writable(path: str) -> None:
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise UsageError(f"Cannot write {path}: give a file's name, in a folder that exists.")
    if not os.path.exists(path) or is_stream(path):
        return
    # The folder's permission alone would let it be replaced, and root may write anything.
    if not os.access(path, os.W_OK) or not os.stat(path).st_mode & 0o222:
        raise OlsError(f"{path} is read-only. Choose another name, or make it writable.")


def discard_drafts() -> None:
    """For a process that must end at once."""
    for draft in list(_drafts):
        with suppress(OSError):
            os.unlink(draft)


def _descriptor(path: str) -> int | None:
    """The number behind /dev/stdout or /dev/fd/3. Opened again, it would empty a log."""
    for _ in range(40):
        folder, name = os.path.split(path)
        if name.isdecimal() and re.fullmatch(
            rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", os.path.realpath(folder)
        ):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    draft = os.path.join(os.path.dirname(path), f".olscli-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        if file := _successor(path, draft):
            with file:
                yield file
            os.replace(draft, path)
        else:
            with temporary_file() as file:
                yield file
                file.seek(0)
                with open(path, "wb") as target:
                    shutil.copyfileobj(file, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)
        _drafts.discard(draft)


def _successor(path: str, draft: str) -> IO[bytes] | None:
    """A new file with the old one's owner and mode; None if only the old one itself will do."""
    if not os.path.exists(path):
        return open(draft, "xb")
    old = os.stat(path)
    if old.st_nlink > 1:
        return None
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, stat.S_IWUSR))
        if hasattr(os, "chown"):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(path, draft)  # With any access control list. Opening it renews the time.
        return open(draft, "wb")
    except PermissionError:
        return None
