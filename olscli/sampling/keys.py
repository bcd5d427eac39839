"""Clusters and fixed effects as integer codes, and the rows that are alone in an effect."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from olscli.sampling.blocks import Block
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.effects import surviving_levels
from olscli.stats.stream import Stream


class Key(NamedTuple):
    """An identifier whose levels each lie within one --by group."""

    slot: int
    group: Ints  # of each level
    present: Mask  # whether each level still has rows

    def counts(self, blocks: Stream[Block]) -> Ints:
        """Each level's rows, as many as they stand for."""
        return _counts(blocks, [self])[0]

    def per_group(self, groups: int, chosen: Mask | None = None) -> Ints:
        """How many levels each group has, or how many of the chosen ones."""
        return np.bincount(self.group[self.present if chosen is None else chosen], minlength=groups)


def _counts(blocks: Stream[Block], keys: list[Key]) -> list[Ints]:
    slots = [key.slot for key in keys]

    def add(totals: list[Floats], block: Block) -> None:
        for total, slot in zip(totals, slots, strict=True):
            np.add.at(total, block.codes[slot], 1.0 if block.counts is None else block.counts)

    totals = blocks.totals([key.group.shape for key in keys], add)
    return [total.astype(np.int64) for total in totals]


def without_singletons(blocks: Stream[Block], keys: list[Key]) -> Stream[Block]:
    counts = _counts(blocks, keys)
    if not any((count == 1).any() for count in counts):
        return blocks
    alive = [counts[0] > 1] if len(keys) == 1 else surviving_levels(all_codes(blocks, keys), counts)
    # A dropped row was the last in one of its levels, so the levels alone tell which rows stay.
    pairs = [(key.slot, levels) for key, levels in zip(keys, alive, strict=True)]
    return blocks.flat_map(
        lambda block: block.kept(np.logical_and.reduce([ok[block.codes[at]] for at, ok in pairs]))
    )


def all_codes(blocks: Stream[Block], keys: list[Key]) -> list[Ints]:
    """Every row's levels, in the smallest type that holds them."""
    rows = blocks.map(lambda block: len(block.ids)).collect()
    codes = [np.empty(sum(rows), np.min_scalar_type(-len(key.group))) for key in keys]
    for block, end in zip(blocks, accumulate(rows), strict=True):
        for out, key in zip(codes, keys, strict=True):
            out[end - len(block.ids) : end] = block.codes[key.slot]
    return codes
