"""The inputs: files and pipes, each opened as a stream of uncompressed bytes, and frames."""

import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from olscli.errors import DataError, OlsError, UsageError
from olscli.phrases import counted
from olscli.reading.compression import Decompressed, compression_of
from olscli.reading.folders import check_no_log, data_among, expanded
from olscli.results import Note
from olscli.temporary import temporary_file, writing_temporary

# A row's id holds its file's index above this bit, and its line below.
LINE_BITS = 40
SIGNATURE_BYTES = 4096
_EMPTY_BYTES = 128  # Nothing, once compressed, takes fewer.


class Source:
    """One input: a file, a named pipe, or standard input."""

    def __init__(self, path: str, index: int) -> None:
        self.name = "standard input" if path == "-" else _shown(path)
        self.path = None if path == "-" else os.path.abspath(path)
        self.first_id = index << LINE_BITS
        self.unit = "line"
        self.compression: str | None = None
        self.state = self.current_state()
        self.copy: IO[bytes] | None = None
        self.notes: list[Note] = []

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
        if self.state is None and self.copy is None:
            with self.reading():
                self.copy = copied(self._raw())

    def is_empty(self) -> bool:
        if self.state is None or self.state[0] > _EMPTY_BYTES:
            return False
        start = self.open()[1]
        return len(start) < SIGNATURE_BYTES and not start.strip()

    def _raw(self) -> IO[bytes]:
        if self.copy:
            self.copy.seek(0)
            return open(self.copy.fileno(), "rb", closefd=False)
        if self.path is None and sys.stdin is None:
            raise DataError("Standard input is closed. Name the file to read.")
        stream = sys.stdin.buffer if self.path is None else open(self.path, "rb")  # noqa: SIM115
        if self.state is None:
            _widen_pipe(stream)
        return stream

    def open(self) -> tuple[IO[bytes], bytes]:
        """The uncompressed stream, and its first bytes."""
        with self.reading():
            stream, start = _peeked(self._raw(), rewind=bool(self.state or self.copy))
            self.compression = compression_of(start)
            if self.compression:
                return _peeked(io.BufferedReader(Decompressed(self.compression, stream)), False)
            return stream, start

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a library's complaint about these bytes into a message that names the file."""
        try:
            yield
        except (OlsError, MemoryError, ImportError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # Each decoder has its own; a Rust panic is no Exception.
            if isinstance(error, OSError) and error.strerror:
                raise DataError(f"Cannot read {self.name}: {error.strerror}.") from None
            detail = str(error).partition("\n")[0][:120]
            if isinstance(self, Frame):
                raise DataError(f"Cannot read {self.name}: {detail}") from error
            raise DataError(
                f"{self.name} is cut off or damaged ({detail}). Download or export it again."
            ) from None


class Frame(Source):
    """Data in memory. It can be read any number of times."""

    def __init__(self, frame: Any, index: int, name: str) -> None:
        super().__init__("-", index)
        self.frame, self.name, self.unit = frame, name, "row"

    def keep_for_rereading(self) -> None:
        pass


def find_sources(inputs: Sequence[object]) -> list[Source]:
    """`inputs` are paths, folders, globs and frames; or sources, to be read once more."""
    if found_before := [item for item in inputs if isinstance(item, Source)]:
        return found_before
    given = [os.fsdecode(x) if isinstance(x, str | os.PathLike) else x for x in inputs]
    paths = [item for item in given if isinstance(item, str)]
    files = {path: expanded(path) for path in data_among(paths)}
    _check_files([file for path in paths for file in files.get(path, [])], paths)
    sources: list[Source] = []
    empty = [path for path, found in files.items() if not found]
    for number, item in enumerate(given, 1):
        if not isinstance(item, str):
            name = "the data frame" if len(given) == 1 else f"data frame {number}"
            sources.append(Frame(item, len(sources), name))
            continue
        for file in files.get(item, []):
            if (source := Source(file, len(sources))).is_empty():
                empty.append(source.name)
            else:
                sources.append(source)
    if not sources:
        if not given:
            raise UsageError("There is no data. Give a path or a data frame.")
        raise DataError(f"{paths[0]} is empty.")
    if empty:
        message = f"Skipped {counted(len(empty), 'empty part')}, from {_shown(empty[0])}."
        sources[0].notes.append(Note(code="empty_parts", message=message))
    return sources


def _check_files(files: list[str], paths: list[str]) -> None:
    if files != paths or len(files) > 1:  # One file, named by itself, is no table's folder.
        check_no_log(files)
    seen: dict[str, str] = {}
    for file in files:
        if (real := os.path.realpath(file)) in seen:
            also = "" if seen[real] == file else f" (also as {seen[real]})"
            raise UsageError(f"{file} is given twice{also}, which would count its rows twice.")
        seen[real] = file


def _shown(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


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
