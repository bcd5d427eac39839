"""Rows in order of time."""

import numpy as np

from olscli.estimation.model import Model
from olscli.sampling.blocks import Block
from olscli.sampling.ordering import sorted_by
from olscli.stats.stream import Stream


def in_time_order(model: Model) -> Stream[Block]:
    """The rows by group, and then by --time or as the file has them."""
    blocks, time = model.blocks, model.blueprint.time
    if time is not None:
        blocks = sorted_by(blocks, lambda block: block.values[time])
    if model.study.sample.groups:
        blocks = sorted_by(blocks, lambda block: np.asarray(block.group))
    if time is not None:
        last = (np.nan, -1)
        for block in blocks:
            group = np.zeros(len(block.ids), int) if block.group is None else block.group
            times = block.values[time]
            same = (times == np.append(last[0], times[:-1])) & (
                group == np.append(last[1], group[:-1])
            )
            last = times[-1], group[-1]
            rows = np.flatnonzero(same)
            for row in rows[np.unique(group[rows], return_index=True)[1]]:
                model.fail(
                    group[row],
                    f"{model.study.dataset.place(block.ids[row])}: this row repeats a value of "
                    f"{model.blueprint.spec.inference.time}, so the rows have no one order in "
                    "time. For a panel, use --cluster.",
                )
    return blocks
