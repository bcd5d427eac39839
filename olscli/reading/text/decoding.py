"""A stream of text in any encoding and with any line ends, as pieces of UTF-8 with LF or CRLF."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np

from olscli.errors import DataError
from olscli.reading.sources import Source

# Left to choose among all code pages, the library mistakes Western European text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


FIRST_BYTES = 1 << 18


class Decoder:
    def __init__(self, source: Source, stream: IO[bytes], encoding: str | None) -> None:
        self.source, self.stream, self.encoding = source, stream, encoding
        self.piece_bytes = FIRST_BYTES
        self.finished = False  # whether the last piece has been read

    def __iter__(self) -> Iterator[bytes]:
        held = b""
        for piece in self._utf8():
            piece, held = held + piece, b""
            if piece.endswith(b"\r"):  # Its LF may open the next piece.
                piece, held = piece[:-1], b"\r"
            yield _without_lone_returns(piece)

    def _utf8(self) -> Iterator[bytes]:
        decoder = None
        while piece := self._read():
            if self.encoding is None and np.frombuffer(piece, np.uint8).max() > 127:
                with self.source.reading():
                    piece += self.stream.readline(self.piece_bytes)  # Ends on a whole character.
                self.encoding = _encoding_of(piece)
            if self.encoding is None or codecs.lookup(self.encoding).name == "utf-8":
                yield piece
                continue
            decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
            try:
                yield decoder.decode(piece).encode()
            except UnicodeError:
                raise not_text(self.source.name, self.encoding) from None
        if decoder and decoder.getstate()[0]:
            raise not_text(self.source.name, self.encoding)

    def _read(self) -> bytes:
        with self.source.reading():
            piece = self.stream.read(self.piece_bytes)
        self.finished = len(piece) < self.piece_bytes
        return piece


def not_text(place: str, encoding: str | None) -> DataError:
    return DataError(
        f"{place}: this is not a table in {codecs.lookup(encoding or 'utf-8').name} text. "
        "If it is text in another encoding, name that with --encoding."
    )


def _encoding_of(piece: bytes) -> str:
    from charset_normalizer import from_bytes

    fits = from_bytes(piece + b" " * (len(piece) % 2), cp_isolation=_ENCODINGS, threshold=1e9)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")


def _without_lone_returns(piece: bytes) -> bytes:
    if b"\r" not in piece:
        return piece
    text = np.frombuffer(piece, np.uint8)
    lone = text == 13
    np.greater(lone[:-1], text[1:] == 10, out=lone[:-1])
    if not lone.any():
        return piece
    text = np.where(lone, np.uint8(10), text)
    return text.tobytes()
