"""A file's text, cut at line ends into chunks that threads can read for themselves."""

import codecs
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO, NamedTuple

from olscli import limits
from olscli.errors import DataError
from olscli.reading.sources import Source
from olscli.reading.text import decoding

CHUNK_BYTES = 8 << 20
HEAD_BYTES = 1 << 18
# The last chunk has at least this much, so that it holds the whole of any footer.
TAIL_BYTES = 1 << 16
# A pipe of up to this size is held in memory, and so can be read again like a file.
PIPE_BYTES = 8 << 20
_AFTER_GAP = re.compile(rb'\n[,;|\t "\r]*\n(?=((?:.*\n){1,4}))')


class Chunk(NamedTuple):
    read: Callable[[], bytes]  # opens with the line end before it; only the last may lack its own
    last: bool


class Text:
    def __init__(self, source: Source, stream: IO[bytes], encoding: str | None) -> None:
        self.source = source
        reopens = bool(source.state or source.copy)
        size = HEAD_BYTES if reopens else PIPE_BYTES
        with source.reading():
            self._start = stream.read(size)
            self._start += stream.readline(HEAD_BYTES)  # Ends on a whole character.
        self._whole = len(self._start) < size
        self._pipe = None if reopens or self._whole else stream
        if reopens:
            stream.close()
        self.repeatable, self._spent = self._pipe is None, False
        found = decoding.codec_name(encoding) if encoding else decoding.encoding_of(self._start)
        self.encoding = found  # None for as long as the text is ASCII
        self.recoded = found not in decoding.SCANNABLE  # to UTF-8, before anything else sees it

    def top(self, first: int, last: int | None, count: int) -> list[bytes]:
        """Up to `count` lines from the `first`; fewer if they are long."""
        text = b""
        for block in self._lines(first, last, HEAD_BYTES, peek=True):
            text += block
            self._check_length(len(text) - text.rfind(b"\n"))
            lines = text.split(b"\n", count)
            enough = len(lines) > (count if self._whole else 20)
            if enough or len(text) > 2 * limits.LINE_BYTES:
                return lines[:-1]
        return text.split(b"\n", count)[:count]

    def after_gaps(self, first: int, last: int) -> dict[int, bytes]:
        """The few lines after each of the last blank ones, where another header may stand."""
        found: deque[tuple[int, bytes]] = deque(maxlen=limits.LINES_ABOVE_HEADER)
        line = first - 1
        for chunk in self._cut(self._lines(first, last, HEAD_BYTES, peek=True)):
            text, at = chunk.read(), 0
            for gap in _AFTER_GAP.finditer(text):
                line, at = line + text.count(b"\n", at, gap.start(1)), gap.start(1)
                found += enumerate(gap[1].split(b"\n")[:-1], line)
            line += text.count(b"\n", at) - 1
        return dict(found)

    def head(self, first: int, last: int | None) -> Iterator[Chunk]:
        """Small chunks, which leave a pipe as it was."""
        return self._cut(self._lines(first, last, HEAD_BYTES, peek=True))

    def chunks(self, first: int, last: int | None, size: int) -> Iterator[Chunk]:
        direct = self.source.state and not (self.source.compression or self.recoded or self._whole)
        ranges = self._ranges(first, size) if direct and last is None else None
        return ranges or self._cut(self._lines(first, last, size, peek=False))

    def _ranges(self, first: int, size: int) -> Iterator[Chunk] | None:
        """Chunks that each thread reads from the file itself, if nothing stands in the way."""
        assert self.source.state and self.source.path
        *above, rest = self._start.split(b"\n", first - 1)
        start, end = len(self._start) - len(rest), self.source.state[0]
        returns = self._start.count(b"\r", 0, start or None)
        if len(above) < first - 1 or returns > self._start.count(b"\r\n", 0, start or None):
            return None
        edges = [start or len(codecs.BOM_UTF8) * rest.startswith(codecs.BOM_UTF8)]
        with self.source.reading(), open(self.source.path, "rb") as file:
            while file.seek(edges[-1] + size) < end - TAIL_BYTES:
                self._check_length(len(file.readline(limits.LINE_BYTES + 1)))
                if file.tell() > end - TAIL_BYTES:
                    break
                edges.append(file.tell())
            file.seek(max(end - TAIL_BYTES, 0))
            if _is_padded(file.read()):
                return None
        return (Chunk(partial(self._read, a, b), b == end) for a, b in pairwise([*edges, end]))

    def _read(self, start: int, end: int) -> bytes:
        assert self.source.path
        with self.source.reading(), open(self.source.path, "rb") as file:
            file.seek(max(start - 1, 0))
            text = file.read(end - file.tell())
        if not (start and text.startswith(b"\n")):  # The data starts on the first line.
            text = b"\n" + text[bool(start) :]
        return text

    def _cut(self, blocks: Iterator[bytes]) -> Iterator[Chunk]:
        held = b"\n"
        for block, following in pairwise(chain(filter(None, blocks), [None])):
            assert block
            cut = block.rfind(b"\n", 0, max(len(block) - TAIL_BYTES, 0)) + 1
            if following and cut and (len(held) > limits.LINE_BYTES or not _is_padded(block)):
                yield Chunk(partial(b"".join, (held, memoryview(block)[:cut])), False)
                held = block[cut - 1 :]
            else:
                held += block
            self._check_length(len(held) - held.rfind(b"\n", 0, -1))
        yield Chunk(lambda: held, True)

    def _lines(self, first: int, last: int | None, size: int, peek: bool) -> Iterator[bytes]:
        """The text from one line to another, in blocks."""
        blocks = self._blocks(size, peek)
        if self.recoded and self.encoding:
            blocks = decoding.recoded(blocks, self.encoding, self.source.name)
        blocks = chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)
        line = 1
        for block in decoding.with_line_feeds(blocks):
            if line < first:
                count = min(block.count(b"\n"), first - line)
                block, line = block.split(b"\n", count)[-1], line + count
            if line < first:
                continue
            if last is not None:
                if (count := block.count(b"\n")) > last - line:
                    yield block[: len(block) - len(block.split(b"\n", max(last - line + 1, 0))[-1])]
                    return
                line += count
            yield block

    def _blocks(self, size: int, peek: bool) -> Iterator[bytes]:
        with self.source.reading():
            if self._pipe and not peek:
                if self._spent:
                    raise DataError(f"{self.source.name} is needed twice. Save it to a file first.")
                self._spent = True
            if self._whole or self._pipe:
                yield from iter(partial(io.BytesIO(self._start).read, size), b"")
                while self._pipe and (block := self._pipe.read(size)):
                    if peek:
                        self._start += block
                    yield block
                return
            if peek:  # The first lines are nearly always enough.
                yield self._start
            with self.source.open()[0] as stream:
                stream.read(len(self._start) * peek)
                yield from iter(partial(stream.read, size), b"")

    def _check_length(self, length: int) -> None:
        if length > limits.LINE_BYTES:
            raise too_long(self.source.name)


def too_long(place: str) -> DataError:
    return DataError(
        f"{place}: a line runs past the limit of {limits.LINE_BYTES >> 20} MB. "
        "Either a quote never closes, or the file is not a table."
    )


def _is_padded(text: bytes) -> bool:
    """Whether it ends in the many blank rows that a spreadsheet may leave below a footer."""
    return not text[-TAIL_BYTES // 2 :].strip(b',;|\t "\r\n')
