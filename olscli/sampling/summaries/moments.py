"""Means, spreads and correlations of columns that have gaps."""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, ratio


class Spread(NamedTuple):
    """Of several numeric columns at once. Means are held as an anchor plus a small offset."""

    n: Floats
    anchor: Floats
    offset: Floats
    variation: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(table: Floats) -> "Spread":
        """From a row for each column, with NaN for missing values."""
        low, high = (f.reduce(table, axis=1, initial=np.nan) for f in (np.fmin, np.fmax))
        absent, anchor = np.isnan(table), np.nan_to_num(low)
        n = table.shape[1] - np.count_nonzero(absent, axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            deviations = table - anchor[:, None]
            np.copyto(deviations, 0, where=absent)
            offset = deviations.sum(axis=1) / np.maximum(n, 1)
            deviations -= offset[:, None]
            np.copyto(deviations, 0, where=absent)
            return Spread(n, anchor, offset, np.vecdot(deviations, deviations), low, high)

    def merge(self, other: "Spread") -> "Spread":
        """Chan, Golub and LeVeque's update."""
        n, anchor = self.n + other.n, np.where(self.n > 0, self.anchor, other.anchor)
        share = other.n / np.maximum(n, 1)
        gap = np.where(other.n > 0, (other.anchor - anchor) + other.offset - self.offset, 0)
        variation = self.variation + other.variation + gap * gap * self.n * share
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Spread(n, anchor, self.offset + gap * share, variation, low, high)


class Pairs(NamedTuple):
    """Entry i, j is about column i, over the rows that have both i and j."""

    n: Floats
    mean: Floats
    variation: Floats
    covariation: Floats

    @staticmethod
    def of(table: Floats, centre: Floats) -> "Pairs":
        present = (~np.isnan(table)).astype(float)
        deviations = np.where(present, table - centre[:, None], 0)
        n, sums, squares = (part @ present.T for part in (present, deviations, deviations**2))
        offset = ratio(sums, n, 0.0)
        variation = squares - sums * offset
        variation[variation <= 1e-13 * squares] = 0  # only rounding is left
        covariation = deviations @ deviations.T - sums * offset.T
        return Pairs(n, centre[:, None] + offset, variation, covariation)

    def merge(self, other: "Pairs") -> "Pairs":
        n = self.n + other.n
        share, gap = ratio(other.n, n, 0.0), other.mean - self.mean
        return Pairs(
            n,
            np.where(self.n > 0, self.mean + gap * share, other.mean),
            self.variation + other.variation + gap * gap * self.n * share,
            self.covariation + other.covariation + gap * gap.T * self.n * share,
        )

    def correlations(self) -> Floats:
        """NaN where either column is constant."""
        varies = self.variation > self.n * (1e-15 * self.mean) ** 2
        size = np.sqrt(np.where(varies, self.variation, 0))
        found = np.clip(ratio(self.covariation, size * size.T), -1, 1)
        found = np.triu(found, 1) + np.triu(found, 1).T
        np.fill_diagonal(found, np.where(np.diagonal(size) > 0, 1, np.nan))
        return found
