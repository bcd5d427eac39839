"""Finding the files, and opening each as a stream of uncompressed bytes."""

import glob
import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from olscli.errors import DataError, OlsError, UsageError
from olscli.temporary import temporary_file, writing_temporary

# A row's id holds its file's index above this bit, and its line below.
LINE_BITS = 40
SIGNATURE_BYTES = 4096

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    b"\x1f\x8b": ("gzip", "isal.igzip"),
    b"\x28\xb5\x2f\xfd": ("zstd", _ZSTD),
    b"\x50\x2a\x4d\x18": ("zstd", _ZSTD),
    b"BZh91AY": ("bzip2", "bz2"),
    b"\xfd7zXZ": ("xz", "lzma"),
}


class Source:
    """One input: a file, a named pipe, or standard input."""

    def __init__(self, path: str, index: int) -> None:
        self.name = "standard input" if path == "-" else path
        self.path = None if path == "-" else os.path.abspath(path)
        self.first_id = index << LINE_BITS
        self.unit = "line"
        self.compression: str | None = None
        self.state = self.current_state()
        self.copy: IO[bytes] | None = None

    def place(self, row_id: int) -> str:
        return f"{self.name}, {self.unit} {row_id - self.first_id}"

    def current_state(self) -> tuple[int, int] | None:
        """A regular file's size and time of change; None for a pipe."""
        if self.path is None:
            return None
        try:
            status = os.stat(self.path)
        except OSError as error:
            raise DataError(f"Cannot open {self.name}: {error.strerror}.") from None
        return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None

    def check_unchanged(self) -> None:
        if self.state and self.current_state() != self.state:
            raise DataError(f"{self.name} changed while it was being read. Run the command again.")

    def keep_for_rereading(self) -> None:
        if self.state is None:
            self.copy = copied(self._raw())

    def _raw(self) -> IO[bytes]:
        if self.copy:
            self.copy.seek(0)
            return open(self.copy.fileno(), "rb", closefd=False)
        stream = sys.stdin.buffer if self.path is None else open(self.path, "rb")  # noqa: SIM115
        if self.state is None:
            _widen_pipe(stream)
        return stream

    def open(self) -> tuple[IO[bytes], bytes]:
        """The uncompressed stream, and its first bytes."""
        with self.reading():
            stream, start = _peeked(self._raw(), rewind=bool(self.state or self.copy))
            for signature, (name, module) in _COMPRESSIONS.items():
                if start.startswith(signature):
                    self.compression = name
                    return _peeked(import_module(module).open(stream), rewind=False)
            return stream, start

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a library's complaint about these bytes into a message that names the file."""
        try:
            yield
        except (OlsError, MemoryError, KeyboardInterrupt, GeneratorExit):
            raise
        except (
            BaseException
        ) as error:  # Each decoder has its own kind; a Rust panic is no Exception.
            if isinstance(error, OSError) and error.strerror:
                raise DataError(f"Cannot read {self.name}: {error.strerror}.") from None
            detail = str(error).partition("\n")[0][:120]
            raise DataError(
                f"{self.name} is cut off or damaged ({detail}). Download or export it again."
            ) from None


def find_sources(paths: Sequence[str]) -> list[Source]:
    found = [file for path in paths for file in expanded(path)]
    seen: set[str] = set()
    for file in found:
        if (real := os.path.realpath(file)) in seen:
            raise UsageError(f"{file} is given twice, which would count its rows twice.")
        seen.add(real)
    return [Source(file, index) for index, file in enumerate(found)]


def expanded(path: str) -> list[str]:
    if path != "-" and os.path.isdir(path):
        files = []
        for folder, folders, names in os.walk(path):
            # Writers of partitioned data leave bookkeeping such as _SUCCESS and .crc files.
            folders[:] = [f for f in folders if "=" in f or not f.startswith((".", "_"))]
            files += [os.path.join(folder, n) for n in names if not n.startswith((".", "_"))]
        if not files:
            raise DataError(f"The folder {path} is empty.")
        return sorted(files)
    if path == "-" or os.path.exists(path):
        return [path]
    if "://" in path:
        raise DataError(f"olscli reads local files. Download {path} first, or pipe it in.")
    matches = sorted(glob.glob(os.path.expanduser(path), recursive=True))
    if not matches:
        raise DataError(f"There is no file {path}. Check its name and folder.")
    return list(dict.fromkeys(file for match in matches for file in expanded(match)))


def copied(stream: IO[bytes]) -> IO[bytes]:
    """A stream's bytes in a temporary file, for readers that must seek."""
    copy = temporary_file()
    while piece := stream.read(1 << 20):
        with writing_temporary():
            copy.write(piece)
            copy.flush()
    copy.seek(0)
    return copy


def _widen_pipe(stream: IO[bytes]) -> None:
    """Where the system allows, a larger buffer saves most of the switches with the writer."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(stream.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)


def _peeked(stream: IO[bytes], rewind: bool) -> tuple[IO[bytes], bytes]:
    start = stream.read(SIGNATURE_BYTES)
    if rewind:
        stream.seek(-len(start), io.SEEK_CUR)
        return stream, start
    return io.BufferedReader(_Replayed(start, stream)), start


class _Replayed(io.RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self.start, self.rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.start.readinto(buffer) or self.rest.readinto(buffer)
