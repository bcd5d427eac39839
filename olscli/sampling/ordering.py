"""Sorting blocks by a key, in flat memory."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olscli.parallel import in_order
from olscli.reading.table import id_array
from olscli.sampling.blocks import Block
from olscli.sampling.spool import Spool
from olscli.stats.stream import Stream

Key = Callable[[Block], NDArray[Any]]

BUCKET_CELLS = 1_000_000
_STRIDE = 256


def sorted_by(blocks: Stream[Block], key: Key) -> Stream[Block]:
    """A stable distribution sort: sort each block, then gather one range of keys at a time."""
    if _is_sorted(blocks, key):
        return blocks
    runs, result = Spool(share=0.1), Spool(share=0.1)

    def sort(block: Block) -> tuple[Any, NDArray[Any], int]:
        block = _ordered(block, key)
        width = len(block.values) + len(block.codes) + 1
        return runs.store(block), key(block)[::_STRIDE].copy(), width

    handles, samples, widths = zip(*blocks.map(sort).collect(), strict=True)
    step = max(BUCKET_CELLS // widths[0] // _STRIDE, 1)
    splitters = np.unique(np.sort(np.concatenate(samples))[step::step])
    # Rows equal to a splitter have a bucket of their own, which needs no sorting however large.
    edges = []
    for handle in handles:
        keys = key(handle())
        sides = [np.searchsorted(keys, splitters, side) for side in ("left", "right")]
        edges.append([0, *np.stack(sides, axis=1).ravel().tolist(), len(keys)])

    def pieces(bucket: int) -> Iterator[Block]:
        for handle, edge in zip(handles, edges, strict=True):
            if edge[bucket] < edge[bucket + 1]:
                yield handle().take(np.arange(edge[bucket], edge[bucket + 1]))

    def gather(bucket: int) -> list[Any]:
        stored, waiting = [], []
        for piece in pieces(bucket):
            waiting.append(piece)
            if bucket % 2 and sum(len(b.ids) for b in waiting) > step * _STRIDE:
                stored.append(result.store(_joined(waiting)))
                waiting = []
        return [*stored, result.store(_ordered(_joined(waiting), key))] if waiting else stored

    for stored in in_order(partial(gather, bucket) for bucket in range(2 * len(splitters) + 1)):
        result.handles += stored
    return Stream(result)


def _is_sorted(blocks: Stream[Block], key: Key) -> bool:
    def span(block: Block) -> tuple[bool, Any, Any]:
        keys = key(block)
        return bool((keys[1:] >= keys[:-1]).all()), keys[0], keys[-1]

    return blocks.map(span).reduce(lambda a, b: (a[0] and b[0] and a[2] <= b[1], a[1], b[2]))[0]


def _ordered(block: Block, key: Key) -> Block:
    keys = key(block)
    order = np.argsort(keys)  # Several times quicker than a stable sort, and the same without ties.
    if (np.diff(keys[order]) == 0).any():
        order = np.argsort(keys, kind="stable")
    return block.take(order)


def _joined(blocks: list[Block]) -> Block:
    def join(arrays: Any) -> Any:
        return None if arrays[0] is None else np.concatenate(arrays)

    values, codes, ids, weights, group, counts, counts_only = zip(*blocks, strict=True)
    return Block(
        [join(parts) for parts in zip(*values, strict=True)],
        [join(parts) for parts in zip(*codes, strict=True)],
        join([id_array(part) for part in ids]),
        join(weights),
        join(group),
        join(counts),
        counts_only[0],
    )
