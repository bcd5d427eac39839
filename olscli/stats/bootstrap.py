"""The wild cluster bootstrap with the null imposed, from each cluster's sums.

In the whitened basis, let a coefficient be c'b, and let the null lie δ below it. A cluster's
restricted score is then s + δq, where q = Hc. A draw multiplies each score by a weight v, so its
t is a line in δ over the root of a quadratic in δ, and five numbers for each draw give every p.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Floats, slices

FEWEST_FOR_SIGNS = 10
_SIGNS = np.array([-1.0, 1.0])
_WEBB = np.outer(_SIGNS, np.sqrt([0.5, 1.0, 1.5])).ravel()
_BATCH_CELLS = 500_000
# The nulls that are tried before the ends are refined, in standard errors.
_GRID = np.append(0, 2.0 ** np.arange(-1, 14, 0.5))


class Draws(NamedTuple):
    """The weights of all the draws, which are made again whenever they are needed."""

    clusters: int
    wanted: int
    seed: int

    @property
    def webb(self) -> bool:
        return self.clusters < FEWEST_FOR_SIGNS

    @property
    def exact(self) -> bool:
        return self.clusters < 64 and (6 if self.webb else 2) ** self.clusters <= self.wanted

    @property
    def size(self) -> int:
        return int((6 if self.webb else 2) ** self.clusters) if self.exact else self.wanted

    def batches(self) -> Iterator[Floats]:
        """As (draws, clusters)."""
        values, rng = _WEBB if self.webb else _SIGNS, np.random.default_rng(self.seed)
        for some in slices(self.size, max(_BATCH_CELLS // self.clusters, 16)):
            shape = (some.stop - some.start, self.clusters)
            if self.exact:
                digits = len(values) ** np.arange(self.clusters)
                yield values[np.arange(some.start, some.stop)[:, None] // digits % len(values)]
            elif self.webb:
                yield values[rng.integers(len(values), size=shape)]
            else:
                octets = rng.integers(256, size=(shape[0], -(-shape[1] // 8)), dtype=np.uint8)
                bits = np.unpackbits(octets, axis=1, count=self.clusters).view(np.int8)
                yield (2 * bits - 1).astype(float)


def wild_test(
    scores: Floats, slopes: Floats, direction: Floats, estimate: float, draws: Draws, level: float
) -> tuple[float, float, float]:
    """The p of a coefficient's being 0, and the ends of the values that are not rejected.

    `scores` and `slopes` hold each cluster's s and q, and `direction` is c.
    """
    length = float(np.linalg.norm(direction))
    own = scores @ direction / length
    error = float(np.linalg.norm(own))
    # From here on δ is in standard errors, and so is the sample's own t.
    slopes = slopes / length
    pairs = np.array([own / error, slopes @ direction / length])
    (top, rise, flat, linear, square), tied = _curves(scores / error, slopes, pairs, draws)

    def p(delta: float) -> float:
        bound = delta**2 * (1 - 1e-9) * (flat + delta * (2 * linear + delta * square))
        extreme = np.count_nonzero((top + delta * rise) ** 2 >= bound) + tied
        return extreme / draws.size if draws.exact else (extreme + 1) / (draws.size + 1)

    def kept(delta: float) -> bool:
        return p(delta) > (1 - level) * (1 + 1e-12)

    unit = error * length

    def end(side: int) -> float:
        grid = np.sort(np.append(_GRID, max(side * estimate / unit, 0)))
        beyond = np.inf
        for inside in grid[::-1]:
            if kept(side * inside):
                break
            beyond = inside
        while inside * (1 + 1e-10) + 1e-12 < beyond < np.inf:
            middle = (inside + beyond) / 2
            inside, beyond = (middle, beyond) if kept(side * middle) else (inside, middle)
        return float(estimate - side * unit * (inside if beyond < np.inf else beyond))

    return p(estimate / unit), end(1), end(-1)


def _curves(scores: Floats, slopes: Floats, pairs: Floats, draws: Draws) -> tuple[Floats, int]:
    """Each draw's line and quadratic, and how many draws only repeat the sample's own t.

    A draw moves b by d = Σ v(s + δq), and leaves a cluster the score v c'(s + δq) − q'd.
    """
    if slopes.shape[1] > len(slopes):  # Only the part of d that some q sees matters.
        basis = np.linalg.qr(slopes.T).Q
        scores, slopes = scores @ basis, slopes @ basis
    table = np.hstack([scores, slopes, *(slopes * each[:, None] for each in pairs)])
    gram, outer = slopes.T @ slopes, (pairs[:, None] * pairs).reshape(4, -1)
    found = []
    for v in draws.batches():
        varied = (v[:, :64] != v[:, :1]).any(axis=1)  # No run of 64 is alike by chance.
        v = v if varied.all() else v[varied]
        sums = (v @ table).reshape(len(v), 4, slopes.shape[1])
        moves, crossed = sums[:, :2], sums[:, 2:]
        half = moves @ ((moves.reshape(-1, len(gram)) @ gram).reshape(moves.shape) / 2 - crossed).mT
        form = (half + half.mT).reshape(-1, 4) + (v**2 @ outer.T if draws.webb else outer.sum(1))
        found.append(np.vstack([pairs @ v.T, form.T[[0, 1, 3]]]))
    curves = np.hstack(found)
    return curves, draws.size - curves.shape[1]
