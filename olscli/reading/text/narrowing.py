"""A chunk without most of the bytes that no one asked for. polars takes time to skip them."""

import numpy as np

from olscli.reading.text import bits
from olscli.reading.text.scan import Layout
from olscli.reading.text.tidying import LF

# Copying a cell out takes about as long as polars takes to skip this many bytes.
_CELL_COST = 200
_MANY_ROWS = 5_000
_WINDOW = 56


def cells_alone(layout: Layout, positions: list[int]) -> bytes | None:
    """The text of just these columns. None unless they are a small part of long rows."""
    count, wanted, fields = len(layout.fields), np.array(positions), layout.fields
    if not 0 < _CELL_COST * count * len(wanted) < len(layout.text) or fields.min() <= wanted.max():
        return None
    # Among separators and line ends together, the edges on either side of each cell.
    edges = layout.separators.copy()
    np.bitwise_or.at(edges, layout.ends >> 6, np.uint64(1) << (layout.ends & 63).view(np.uint64))
    ranks = ((np.cumsum(fields) - fields)[:, None] + wanted).ravel().astype(np.int32)
    before, after = bits.nth(edges, np.stack([ranks, ranks + 1], axis=1)).T
    ends = np.cumsum(sizes := after - before)
    if 10 * ends[-1] > len(layout.text):
        return None
    index = np.repeat(before - (ends - sizes), sizes) + np.arange(ends[-1])
    cut = np.frombuffer(layout.text, np.uint8).take(index)
    cut[ends - sizes] = np.tile([LF, *[layout.separator] * (len(wanted) - 1)], count)
    return cut.tobytes() + b"\n"


def row_starts(layout: Layout, columns: int) -> bytes | None:
    """The same few bytes from the start of each row of ASCII, if they hold this many columns."""
    starts = layout.ends[:-1]
    if layout.quoted or len(starts) < _MANY_ROWS or 2 * columns > _WINDOW:
        return None
    shortest = int(np.diff(layout.ends).min())
    if shortest < 64:
        return None
    # Where each row's first separators stand, as the bits of one word.
    words = np.ndarray(8 * len(layout.separators) - 7, "<u8", layout.separators, strides=(1,))
    near = words[starts >> 3] >> (starts & 7).view(np.uint64)
    for _ in range(columns - 1):
        near &= near - np.uint64(1)
    size = int(np.bitwise_count((near ^ (near - np.uint64(1))).max()))
    if size > min(_WINDOW, shortest // 2):
        return None
    windows = np.ndarray(len(layout.text) - size, f"V{size}", layout.text, strides=(1,))
    return windows[starts].tobytes() + b"\n"
