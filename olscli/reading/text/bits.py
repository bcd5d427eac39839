"""A bit for each byte of a text, so that numpy can look at 64 bytes at a time."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from olscli.stats.arrays import Ints, Mask

Bytes = NDArray[np.uint8]
Bits = NDArray[np.uint64]

_STRIDE = 1 << 19
_ONE = np.uint64(1)


def find(array: Bytes, *characters: int, below: int | None = None) -> list[Bits]:
    """Where each character stands, worked out in strides that stay in the processor's cache.

    With `below`, last come the bytes that are less than it or are not ASCII.
    """
    tests = [partial(np.equal, np.int8(character)) for character in characters]
    tests += [] if below is None else [partial(np.greater, np.int8(below))]
    found, signed = [np.empty(len(array) // 64 + 1, "<u8") for _ in tests], array.view(np.int8)
    for words in found:
        words[-1] = 0
    for start in range(0, len(array), _STRIDE):
        for words, test in zip(found, tests, strict=True):
            packed = np.packbits(test(signed[start : start + _STRIDE]), bitorder="little")
            words.view(np.uint8)[start // 8 :][: len(packed)] = packed
    return found


def positions(bits: Bits) -> Ints:
    """Where the bits are set. If no word holds two, that is several times quicker than a search."""
    count = int(np.bitwise_count(bits).sum(dtype=np.uint32))
    for size in (8, 4, 2, 1):
        words = bits.view(f"<u{size}")
        if count >= 0.8 * len(words):
            continue
        if len(busy := np.flatnonzero(words != 0)) == count:
            return busy * (8 * size) + np.bitwise_count(words.take(busy) - 1)
        if 4 * count < len(bits):  # Few, but close together.
            within = _unpacked(bits.take(busy))
            return busy.take(within >> 6) * 64 + (within & 63)
    return _unpacked(bits)


def _unpacked(bits: Bits) -> Ints:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


def at(bits: Bits, places: Ints) -> Mask:
    return (bits[places >> 6] >> (places & 63).view(np.uint64)) & _ONE == _ONE


def later(bits: Bits) -> Bits:
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved


def earlier(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def count_before(bits: Bits, places: Ints) -> Ints:
    word = places >> 6
    beyond = np.bitwise_count(bits.take(word) >> (places & 63).view(np.uint64))
    return np.cumsum(np.bitwise_count(bits), dtype=np.int32).take(word) - beyond


def nth(bits: Bits, ranks: Ints) -> Ints:
    """Where the set bits of these ranks stand: the inverse of `count_before`."""
    counts = np.bitwise_count(bits)
    if counts.sum(dtype=np.uint32) < 2 * ranks.size:
        return positions(bits)[ranks]
    totals = np.cumsum(counts, dtype=np.int32)
    word = np.searchsorted(totals, ranks, side="right")
    words, left, places = bits[word], ranks - totals[word] + counts[word], word * 64
    for size in (32, 16, 8, 4, 2, 1):
        lower = np.bitwise_count(words & np.uint64((1 << size) - 1))
        beyond = left >= lower
        left, places = left - lower * beyond, places + size * beyond
        words >>= beyond * np.uint64(size)
    return places


def between(quotes: Bits) -> Bits:
    """The running parity: set from each opening quote up to its closing one."""
    parity = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(shift)
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> np.uint64(63))
    return parity
