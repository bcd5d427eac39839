"""Sums of products of scores that are near each other in time."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from olscli.stats.arrays import Floats, Ints, slices
from olscli.stats.rows import Rows, mirrored, zero_products

_DENSE_CELLS = 2_000_000
# Scattering one product costs about as much as this many in a matrix product.
_SCATTER_COST = 100


def bartlett_meat(ordered: Iterable[Rows], shape: tuple[int, int], lags: Ints) -> Floats:
    """Newey and West's Σ (1 − l/(L+1)) Γ(l), from scores sorted by group and then time."""
    rest = iter(ordered)
    if (first := next(rest, None)) is None:
        return np.zeros((*shape, shape[1]))
    parts, (groups, width) = chain([first], rest), shape
    scattered = (int(lags[0]) + 1) * len(first.slots()) ** 2
    if groups == 1 and first.sparse and scattered * _SCATTER_COST < width**2:
        return _lag_by_lag(parts, width, int(lags[0]))
    return _by_moving_sums(_narrow(parts, width), shape, lags)


def _narrow(parts: Iterable[Rows], width: int) -> Iterator[Rows]:
    return (rows.take(some) for rows in parts for some in slices(rows.size, _DENSE_CELLS // width))


def _lag_by_lag(ordered: Iterable[Rows], width: int, lags: int) -> Floats:
    """With many dummies, of which each row holds few."""
    half = np.zeros(width * width)
    recent: list[tuple[Ints, Floats]] = []
    for rows in ordered:
        now = [(np.broadcast_to(at, rows.size), values) for at, values in rows.slots()]
        recent = recent or [(np.zeros(lags, np.intp), np.zeros(lags))] * len(now)
        series = [
            (np.append(a, b), np.append(u, v)) for (a, u), (b, v) in zip(recent, now, strict=True)
        ]
        for at, values in now:
            start = at * np.intp(width)
            for lag in range(lags + 1):
                weighted = values * (1 - lag / (lags + 1) if lag else 0.5)
                then = slice(lags - lag, lags - lag + rows.size)
                for columns, earlier in series:
                    np.add.at(half, start + columns[then], weighted * earlier[then])
        recent = [(columns[rows.size :], values[rows.size :]) for columns, values in series]
    square = half.reshape(1, width, width)
    return square + square.mT


def _by_moving_sums(ordered: Iterable[Rows], shape: tuple[int, int], lags: Ints) -> Floats:
    """It equals Σ mm'/(L+1), so the cost does not grow with L.

    m runs over the sums of L+1 consecutive scores, in a series padded with zeros.
    """
    halves, pad = zero_products(shape), int(lags.max())
    recent: Floats = np.zeros((shape[1], pad))
    last = 0

    def add(fresh: Floats, group: Ints) -> Floats:
        series = np.concatenate([np.zeros((shape[1], 1)), recent, fresh], axis=1)
        running = np.cumsum(series, axis=1)
        if shape[0] == 1:
            Rows.of(running[:, pad + 1 :] - running[:, : len(group)]).add_products(halves)
        else:
            before = running[:, np.arange(len(group)) + pad - lags[group]]
            Rows.of(running[:, pad + 1 :] - before, group, shape[0]).add_products(halves)
        return series[:, series.shape[1] - pad :]

    for rows in ordered:
        fresh = np.asarray(rows.densified().dense)
        group = np.zeros(rows.size, np.int32) if rows.group is None else rows.group
        previous = np.append(last, group[:-1])
        starts = np.flatnonzero(group != previous).repeat(pad)
        last = int(group[-1])
        if len(starts):
            fresh = np.insert(fresh, starts, 0.0, axis=1)
            group = np.insert(group, starts, previous[starts])
        recent = add(fresh, group)
    if pad:
        add(np.zeros((shape[1], pad)), np.full(pad, last))
    return mirrored(halves) / (lags + 1)[:, None, None]
