"""Bytes to text, and any line ends to LF or CRLF."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

from olscli.errors import DataError

# Left to choose among all code pages, the library mistakes Western European text.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# In these a separator, a quote or a line end is one byte, so they are scanned as they are.
SCANNABLE = (None, "utf-8", "cp1252")


def encoding_of(text: bytes) -> str | None:
    """Judged by the first line that is not ASCII, wherever that is. None if there is none."""
    array = np.frombuffer(text, np.uint8)
    if array.max(initial=0) < 128:
        return None
    import chardet

    at = int(np.argmax(array > 127))
    line = text[max(text.rfind(b"\n", 0, at) + 1, at - 1_000) : text.find(b"\n", at) + 1 or None]
    return codec_name(chardet.detect(line, include_encodings=_ENCODINGS)["encoding"] or "utf-8")


def codec_name(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig")


def recoded(blocks: Iterable[bytes], encoding: str, place: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield text.encode()
    except UnicodeError:
        raise not_text(place, encoding) from None


def not_text(place: str, encoding: str | None) -> DataError:
    return DataError(
        f"{place}: this is not a table in {encoding or 'utf-8'} text. "
        "If it is text in another encoding, name that with --encoding."
    )


def with_line_feeds(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block, held = held + block, b""
        if block.endswith(b"\r"):  # Its LF may open the next block.
            block, held = block[:-1], b"\r"
        yield without_lone_returns(block)
    if held:
        yield b"\n"


def without_lone_returns(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    text, stride = np.frombuffer(block, np.uint8), 1 << 18
    if not block.endswith(b"\r") and not any(
        ((part[:-1] == 13) > (part[1:] == 10)).any()
        for part in (text[at : at + stride + 1] for at in range(0, len(text), stride))
    ):
        return block
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
