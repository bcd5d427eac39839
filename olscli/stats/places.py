"""Numbering items within their owners."""

import numpy as np

from olscli.stats.arrays import Ints


def places(owners: Ints) -> Ints:
    """For each item, how many before it have the same owner."""
    order = np.argsort(owners, kind="stable")
    found = np.empty(len(owners), np.intp)
    found[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return found
