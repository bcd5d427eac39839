"""Text as people type it, rewritten as the strict CSV that polars parses."""

import numpy as np

from olscli.reading.text import bits
from olscli.reading.text.bits import Bytes
from olscli.stats.arrays import Ints

LF, CR, TAB, SPACE, QUOTE = b'\n\r\t "'
# Stands in for a quote that is just a character, until its cell has been parsed.
INCH_MARK = 0x1E
WIDEST_PADDING = 1_000


def single_spaced(text: bytes, gap: str) -> bytes:
    """Aligned columns, with each gap cut to one separator: a space, or a tab if gaps are wider."""
    array = np.frombuffer(text.replace(b"\t", gap.encode()), np.uint8)
    space = array == SPACE
    if b'"' in text:
        inside = bits.between(*bits.find(array, QUOTE)).view(np.uint8)
        space &= ~np.unpackbits(inside, count=len(array), bitorder="little").view(bool)
    if len(gap) > 1:
        space[1:-1] &= space[:-2] | space[2:]
        array = np.where(space, np.uint8(TAB), array)
    keep = np.ones(len(array), bool)
    keep[1:] = ~(space[1:] & (space[:-1] | (array[:-1] == LF)))
    return (array if keep.all() else array[keep]).tobytes()


def strictly_quoted(array: Bytes, separator: int) -> tuple[bytes, int | None]:
    """Without spaces around quoted cells or quotes in the others; and the line of a stray quote.

    A quote opens a cell only at its start. So an odd run of quotes there enters or leaves a quoted
    cell, an odd run elsewhere always ends outside one, and an even run changes nothing.
    """
    quotes = np.flatnonzero(array == QUOTE)
    apart = np.diff(quotes) > 1
    first, last = quotes[np.append(True, apart)], quotes[np.append(apart, True)]
    before, after = first - 1, last + 1
    if separator != SPACE:
        before, after = past_spaces(array, before, -1), past_spaces(array, after, 1)
    at_start = (array[before] == separator) | (array[before] == LF)
    at_end = (array[after] == separator) | (array[after] == LF) | (array[after] == CR)
    odd = (last - first) % 2 == 0
    turns = np.cumsum(odd & at_start)
    inside = (turns - np.maximum.accumulate(np.where(odd & ~at_start, turns, 0))) % 2 == 1
    was_outside = np.append(True, ~inside[:-1])
    opens, literal = was_outside & at_start, was_outside & ~at_start
    closes = ~inside & ~literal
    stray = None
    if (closes & ~at_end).any():
        opening = first[np.flatnonzero(opens[: np.argmax(closes & ~at_end) + 1])[-1]]
        stray = int(np.count_nonzero(array[1:opening] == LF))
    array = array.copy()
    array[quotes[np.repeat(literal, last - first + 1)]] = INCH_MARK
    starts = np.concatenate([before[opens], last[closes]]) + 1
    widths = np.concatenate([first[opens], after[closes]]) - starts
    keep = np.ones(len(array), bool)
    while len(going := np.flatnonzero(widths)):
        keep[starts[going]] = False
        starts, widths = starts[going] + 1, widths[going] - 1
    return (array if keep.all() else array[keep]).tobytes(), stray


def past_spaces(array: Bytes, at: Ints, step: int) -> Ints:
    at, going = at.copy(), np.flatnonzero(array[at] == SPACE)
    for _ in range(WIDEST_PADDING):
        if not len(going):
            break
        at[going] += step
        going = going[array[at[going]] == SPACE]
    return at
