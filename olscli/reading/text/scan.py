"""Where the records of delimited text lie, and how many fields each has.

polars skips what follows the last column it needs, so it would miss an extra field or a stray
quote and return shifted values. This scan sees every byte, 64 at a time, and also gives each
record its line in the file. The text always opens with the line end of the record before it.
"""

import re
from typing import NamedTuple

import numpy as np

from olscli.reading.text import bits
from olscli.reading.text.bits import Bits, Bytes
from olscli.reading.text.decoding import without_lone_returns
from olscli.reading.text.tidying import (
    CR,
    LF,
    QUOTE,
    SPACE,
    TAB,
    WIDEST_PADDING,
    past_spaces,
    single_spaced,
    strictly_quoted,
)
from olscli.stats.arrays import Ints, Mask

_NOT_PLAIN = re.compile(rb'[ "\r\x80-\xff]')


class Layout(NamedTuple):
    text: bytes
    separator: int
    separators: Bits  # those that are not within quotes
    quoted: bool
    ends: Ints  # of each record, after the opening line end
    fields: Ints
    initials: Bytes  # each record's first byte, after any opening quote
    lines: Ints  # of each record from 0, and then of the next one
    rest: bytes  # a line end, and the start of a record whose quote is still open
    stray: int | None  # the line of a quote that closes in the middle of a cell
    rowlike: Ints  # records of several lines that could each be a row
    ascii: bool = False  # whether the text is known to be

    def record(self, index: int) -> bytes:
        return self.text[self.ends[index] + 1 : self.ends[index + 1]]

    def starting_with(self, prefix: bytes) -> Ints:
        initial = (prefix.removeprefix(b'"') or prefix)[0]
        text, found = np.frombuffer(self.text, np.uint8), np.flatnonzero(self.initials == initial)
        for offset, byte in enumerate(prefix, 1):
            if not len(found):
                break
            found = found[text.take(self.ends[found] + offset, mode="clip") == byte]
        return found

    def blank(self) -> Ints:
        """The records that hold nothing but separators, spaces and empty quotes."""
        filler = bytes([self.separator, CR, TAB, SPACE, QUOTE])
        is_filler = np.zeros(256, bool)
        is_filler[list(filler)] = True
        open_ = np.flatnonzero((self.initials <= QUOTE) | (self.initials == self.separator))
        text, at, blank = np.frombuffer(self.text, np.uint8), self.ends[open_] + 1, [open_[:0]]
        for _ in range(32):
            if not len(open_):
                break
            byte = text[at]
            blank.append(open_[byte == LF])
            going = np.flatnonzero(is_filler[byte])
            open_, at = open_[going], at[going] + 1
        long = [index for index in open_.tolist() if not self.record(index).strip(filler)]
        return np.sort(np.concatenate([*blank, np.array(long, np.int64)]))

    def trailing_separators(self) -> Ints:
        """How many separators each record ends with."""
        text, at = np.frombuffer(self.text, np.uint8), self.ends[1:] - 1
        at -= text[at] == CR
        counts, going = np.zeros(len(at), np.int32), np.arange(len(at))
        for _ in range(WIDEST_PADDING):
            at = at if self.separator == SPACE else past_spaces(text, at, -1)
            found = np.flatnonzero(text[at] == self.separator)
            if not len(found):
                break
            going, at = going[found], at[found] - 1
            counts[going] += 1
        return counts


def scan(text: bytes, gap: str) -> Layout:
    """The whole records in some lines."""
    if gap in (" ", "  "):
        text, gap = single_spaced(without_lone_returns(text), gap), " \t"[len(gap) - 1]
    return _scan_plain(text, ord(gap)) or _scan(text, ord(gap))


def _scan_plain(text: bytes, separator: int) -> Layout | None:
    """Most large files have no space, quote, CR or accent, and one test of each byte shows that."""
    if _NOT_PLAIN.search(text, 0, 4096):
        return None
    array = np.frombuffer(text, np.uint8)
    separators, others = bits.find(array, separator, below=QUOTE + 1)
    ends = bits.positions(others & ~separators if separator <= QUOTE else others)
    pairs = np.ndarray(len(text) - 1, "<u2", text, strides=(1,))[ends[:-1]]
    if ends[-1] != len(text) - 1 or (pairs.astype(np.uint8) != LF).any():
        return None
    fields, initials = (
        np.diff(bits.count_before(separators, ends)) + 1,
        (pairs >> 8).astype(np.uint8),
    )
    lines, none = np.arange(len(ends)), ends[:0]
    return Layout(
        text, separator, separators, False, ends, fields, initials, lines, b"\n", None, none, True
    )


def _scan(text: bytes, separator: int, stray: int | None = None, tidied: bool = False) -> Layout:
    array, quoted, crlf = np.frombuffer(text, np.uint8), b'"' in text, b"\r" in text
    newlines, separators, *found = bits.find(array, LF, separator, *[QUOTE] * quoted, *[CR] * crlf)
    if crlf and (found[-1] & ~bits.earlier(newlines)).any():
        return _scan(without_lone_returns(text), separator)
    if quoted:
        inside, edges = bits.between(found[0]), separators | newlines | found[-1]
        if not (tidied or _is_strict(found[0], inside, edges)):
            text, stray = strictly_quoted(array, separator)
            return _scan(text, separator, stray, tidied=True)
    ends = bits.positions(newlines)
    lines, rest, in_lines = np.arange(len(ends)), b"\n", None
    if quoted:
        if (newlines & inside).any():
            lines = np.flatnonzero(~bits.at(inside, ends))
            in_lines = np.diff(bits.count_before(separators, ends))
            ends = ends[lines]
            text, rest = text[: ends[-1] + 1], text[ends[-1] :]
        separators &= ~inside
    fields, initials = np.diff(bits.count_before(separators, ends)) + 1, array[1:].take(ends[:-1])
    if quoted:
        initials = array[1:].take(ends[:-1] + (initials == QUOTE))
    rowlike = ends[:0] if in_lines is None else _rowlike(in_lines, lines, fields)
    return Layout(
        text, separator, separators, quoted, ends, fields, initials, lines, rest, stray, rowlike
    )


def _is_strict(quotes: Bits, inside: Bits, edges: Bits) -> bool:
    """Whether every quote stands at the edge of a cell, or beside another."""
    edges |= quotes
    return not (quotes & (inside & ~bits.later(edges) | ~inside & ~bits.earlier(edges))).any()


def _rowlike(separators: Ints, lines: Ints, fields: Ints) -> Ints:
    """The records of several lines, most with as many separators as the first or the whole."""
    spans = np.diff(lines)
    first = np.repeat(separators[lines[:-1]], spans)
    separators = separators[: lines[-1]]
    usual = (separators == first) | (separators == np.repeat(fields - 1, spans))

    def count(chosen: Mask) -> Ints:
        return np.diff(np.append(0, np.cumsum(chosen))[lines])

    alike = count(usual & (first > 0) & (separators > 0)) - 1
    return np.flatnonzero((alike > 0) & (2 * alike >= count(separators > 0) - 1))
