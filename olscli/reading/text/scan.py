"""Where the records of delimited text lie, and how many fields each has.

polars skips what follows the last column it needs, so it would miss an extra field or a stray
quote and return shifted values. This scan sees every byte, 64 at a time, and also gives each
record its line in the file. The text always opens with the line end of the record before it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olscli.errors import DataError
from olscli.stats.arrays import Ints, Mask

Bytes = NDArray[np.uint8]
Bits = NDArray[np.uint64]
Place = Callable[[int], str]

LF, CR, TAB, SPACE, QUOTE = b'\n\r\t "'
_WIDEST_PADDING = 1_000
_STRIDE = 1 << 20
_ONE = np.uint64(1)


class Layout(NamedTuple):
    text: bytes
    separator: int
    quoted: bool  # whether quotes enclose cells, or are just characters
    ends: Ints  # of each record, after the opening line end
    fields: Ints
    lines: Ints  # of each record from 0, and then of the next one

    def blank(self) -> Mask:
        """The records that hold nothing but separators, spaces and empty quotes."""
        filler = bytes([self.separator, CR, TAB, SPACE, QUOTE])
        is_filler = np.zeros(256, bool)
        is_filler[list(filler)] = True
        text, at = np.frombuffer(self.text, np.uint8), self.ends[:-1] + 1
        blank, open_ = np.zeros(len(at), bool), np.arange(len(at))
        for _ in range(32):
            byte = text[at]
            blank[open_[byte == LF]] = True
            going = np.flatnonzero(is_filler[byte])
            open_, at = open_[going], at[going] + 1
            if not len(open_):
                break
        for record, start in zip(open_.tolist(), at.tolist(), strict=True):
            blank[record] = not self.text[start : self.ends[record + 1]].strip(filler)
        return blank

    def trailing_separators(self) -> Ints:
        """How many separators each record ends with."""
        text, at = np.frombuffer(self.text, np.uint8), self.ends[1:] - 1
        at -= text[at] == CR
        counts, going = np.zeros(len(at), np.int32), np.arange(len(at))
        for _ in range(_WIDEST_PADDING):
            at = at if self.separator == SPACE else _past_spaces(text, at, -1)
            found = np.flatnonzero(text[at] == self.separator)
            if not len(found):
                break
            going, at = going[found], at[found] - 1
            counts[going] += 1
        return counts


def scan(text: bytes, separator: int, place: Place) -> tuple[Layout, bytes]:
    """The whole records in some lines, and the start of one whose quote is still open."""
    array = np.frombuffer(text, np.uint8)
    newlines, separators = _bits(array, LF, separator)
    breaks = _positions(newlines)
    ends, lines, rest = breaks, np.arange(len(breaks)), b"\n"
    quoted = b'"' in text
    if quoted:
        quotes, returns = _bits(array, QUOTE, CR)
        inside = _between(quotes)
        edges = separators | quotes | newlines | returns
        if (quotes & ((inside & ~_later(edges)) | (~inside & ~_earlier(edges)))).any():
            if trimmed := _without_padding(array, separator, place):
                return scan(trimmed, separator, place)
            quoted = False
        else:
            lines = np.flatnonzero(~_at(inside, breaks))
            if len(lines) < len(breaks):
                _check_swallowed(np.diff(_count_before(separators, breaks)), lines, place)
                ends = breaks[lines]
                text, rest = text[: ends[-1] + 1], text[ends[-1] :]
            separators &= ~inside
    fields = np.diff(_count_before(separators, ends)) + 1
    return Layout(text, separator, quoted, ends, fields, lines), rest


def single_spaced(text: bytes, gap: str) -> bytes:
    """Aligned columns, with each gap cut to one separator: a space, or a tab if gaps are wider."""
    array = np.frombuffer(text.replace(b"\t", gap.encode()), np.uint8)
    space = array == SPACE
    if b'"' in text:
        inside = _between(*_bits(array, QUOTE)).view(np.uint8)
        space &= ~np.unpackbits(inside, count=len(array), bitorder="little").view(bool)
    if len(gap) > 1:
        space[1:-1] &= space[:-2] | space[2:]
        array = np.where(space, np.uint8(TAB), array)
    keep = np.ones(len(array), bool)
    keep[1:] = ~(space[1:] & (space[:-1] | (array[:-1] == LF)))
    return (array if keep.all() else array[keep]).tobytes()


def _bits(array: Bytes, *characters: int) -> list[Bits]:
    """Where each character stands, worked out in strides that stay in the processor's cache."""
    found = [np.empty(len(array) // 64 + 1, "<u8") for _ in characters]
    for words in found:
        words[-1] = 0
    for start in range(0, len(array), _STRIDE):
        for words, character in zip(found, characters, strict=True):
            packed = np.packbits(array[start : start + _STRIDE] == character, bitorder="little")
            words.view(np.uint8)[start // 8 :][: len(packed)] = packed
    return found


def _positions(bits: Bits) -> Ints:
    """Where the bits are set. If no word holds two, that is several times quicker than a search."""
    count = int(np.bitwise_count(bits).sum(dtype=np.uint32))
    for size in (8, 4, 2, 1):
        words = bits.view(f"<u{size}")
        if count < 0.8 * len(words) and len(at := np.flatnonzero(words != 0)) == count:
            return at * (8 * size) + np.bitwise_count(words.take(at) - 1)
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


def _at(bits: Bits, positions: Ints) -> Mask:
    return (bits[positions >> 6] >> (positions & 63).view(np.uint64)) & _ONE == _ONE


def _later(bits: Bits) -> Bits:
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved


def _earlier(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def _count_before(bits: Bits, positions: Ints) -> Ints:
    word = positions >> 6
    beyond = np.bitwise_count(bits.take(word) >> (positions & 63).view(np.uint64))
    return np.cumsum(np.bitwise_count(bits), dtype=np.int32).take(word) - beyond


def _between(quotes: Bits) -> Bits:
    """The running parity: set from each opening quote up to its closing one."""
    parity = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(shift)
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> np.uint64(63))
    return parity


def _past_spaces(array: Bytes, at: Ints, step: int) -> Ints:
    at, going = at.copy(), np.flatnonzero(array[at] == SPACE)
    for _ in range(_WIDEST_PADDING):
        if not len(going):
            break
        at[going] += step
        going = going[array[at[going]] == SPACE]
    return at


def _without_padding(array: Bytes, separator: int, place: Place) -> bytes | None:
    """Remove spaces around quoted cells. None if no cell is quoted, as with 5" for inches."""
    quotes = np.flatnonzero(array == QUOTE)
    before, after = quotes - 1, quotes + 1
    if separator != SPACE:
        before, after = _past_spaces(array, before, -1), _past_spaces(array, after, 1)
    opens = (array[before] == separator) | (array[before] == LF)
    if not opens.any():
        return None
    closes = (array[after] == separator) | (array[after] == LF) | (array[after] == CR)
    sound = opens | (array[quotes - 1] == QUOTE)
    sound[1::2] = (closes | (array[quotes + 1] == QUOTE))[1::2]
    if not sound.all():
        stray = quotes[np.argmin(sound) // 2 * 2]
        raise DataError(
            f"{place(int(np.count_nonzero(array[1:stray] == LF)))}: a stray quote would join cells "
            'or rows. Remove it, or write the cell in quotes with that one doubled: "5"" nail".'
        )
    starts = np.concatenate([before[::2] + 1, quotes[1::2] + 1])
    widths = np.concatenate([quotes[::2], after[1::2]]) - starts
    keep = np.ones(len(array), bool)
    while len(going := np.flatnonzero(widths)):
        keep[starts[going]] = False
        starts, widths = starts[going] + 1, widths[going] - 1
    return array[keep].tobytes()


def _check_swallowed(separators: Ints, lines: Ints, place: Place) -> None:
    """Refuse a cell of several lines that each have as many separators as an ordinary row."""
    spans = np.diff(lines)
    single = separators[lines[:-1][spans == 1]]
    if not len(single) or not (usual := np.bincount(single).argmax()):
        return
    like_rows = np.diff(np.append(0, np.cumsum(separators == usual))[lines])
    swallowing = np.flatnonzero((spans > 1) & (like_rows == spans))
    if len(swallowing):
        record = swallowing[0]
        raise DataError(
            f"{place(int(lines[record]))}: a quote opens here and closes {spans[record] - 1} "
            "lines below, swallowing the rows between. Remove or close the quote."
        )
