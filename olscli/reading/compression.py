"""Compressed input, read whole or refused."""

import io
import re
import sys
from importlib import import_module
from typing import IO, Any

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ",
}
_INPUT_BYTES = 1 << 18


def compression_of(start: bytes) -> str | None:
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def _decompressor(name: str) -> Any:
    if name == "gzip":
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)
    if name == "zstd":
        zstd = import_module(
            f"{'compression' if sys.version_info >= (3, 14) else 'backports'}.zstd"
        )
        window = zstd.DecompressionParameter.window_log_max  # zstd --long needs the widest.
        return zstd.ZstdDecompressor(options={window: window.bounds()[1]})
    if name == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ)
    import bz2

    return bz2.BZ2Decompressor()


class Decompressed(io.RawIOBase):
    """Every stream of a file in turn. `bz2.open` and `lzma.open` would stop, without a word, at
    padding or at a later stream that is damaged."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._name, self._file, self._stream = name, file, _decompressor(name)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read(_INPUT_BYTES)):
                        return 0
                self._stream = _decompressor(self._name)
            elif self._stream.needs_input and not (packed := self._file.read(_INPUT_BYTES)):
                raise EOFError(f"its {self._name} stream has no end")
            if piece := self._stream.decompress(packed, min(len(buffer), 4 * _INPUT_BYTES)):
                buffer[: len(piece)] = piece
                return len(piece)
