"""Rows in order of time."""

import numpy as np

from olscli.estimation.model import Model
from olscli.sampling.blocks import Block
from olscli.sampling.ordering import sorted_by
from olscli.sampling.sample import Sample
from olscli.stats.stream import Stream


def in_time_order(model: Model, sample: Sample) -> tuple[Stream[Block], dict[int, str]]:
    """The rows by group, unit and time, or as the file has them; and groups that repeat a time."""
    blocks, time, unit = sample.blocks.flat_map(Block.expanded), model.time, model.unit
    if time is not None:
        blocks = sorted_by(blocks, lambda block: block.values[time])
    if unit is not None:
        blocks = sorted_by(blocks, lambda block: block.codes[unit])
    if sample.groups:
        blocks = sorted_by(blocks, lambda block: np.asarray(block.group))
    failures: dict[int, str] = {}
    if time is None:
        return blocks, failures
    last = np.full((3, 1), np.nan)
    for block in blocks:
        zeros = np.zeros(len(block.ids), int)
        group = zeros if block.group is None else block.group
        keys = np.array([group, zeros if unit is None else block.codes[unit], block.values[time]])
        rows = np.flatnonzero((keys == np.append(last, keys[:, :-1], axis=1)).all(axis=0))
        last = keys[:, -1:]
        for row in rows[np.unique(group[rows], return_index=True)[1]]:
            failures.setdefault(
                int(group[row]),
                f"{sample.dataset.place(block.ids[row])}: this row repeats a value of "
                f"{model.spec.time}, so the rows have no one order in time. For a panel, use "
                "--cluster or --se dk.",
            )
    return blocks, failures
