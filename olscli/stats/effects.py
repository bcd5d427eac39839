"""How the levels of fixed effects meet: singletons, islands, and the rank of their dummies."""

from typing import NamedTuple

import numpy as np

from olscli.stats.arrays import Ints, Mask, distinct, slices

_CHUNK = 1 << 17


def surviving_levels(codes: list[Ints], counts: list[Ints]) -> list[Mask]:
    """The levels left after dropping, again and again, each row that is alone in a level."""
    counts = [count.copy() for count in counts]
    # The sum of a level's row numbers is the row's own number once it is alone.
    rows = [np.zeros(len(count), np.int64) for count in counts]
    for part in slices(len(codes[0]), _CHUNK):
        for total, code in zip(rows, codes, strict=True):
            np.add.at(total, code[part], np.arange(part.start, part.stop))
    alone = [total[count == 1] for total, count in zip(rows, counts, strict=True)]
    while len(dropped := distinct(np.concatenate(alone))):
        alone = []
        for total, count, code in zip(rows, counts, codes, strict=True):
            touched = code[dropped]
            np.subtract.at(count, touched, 1)
            np.subtract.at(total, touched, dropped)
            alone.append(total[touched[count[touched] == 1]])
    return [count > 0 for count in counts]


class Islands(NamedTuple):
    """The connected sets of two effects' levels. Each is named after a level of the second."""

    first: Ints  # each level's island; −1 for a level of the first effect that has no rows
    second: Ints

    @property
    def names(self) -> Ints:
        named = np.zeros(len(self.second) + 1, bool)
        named[self.first] = True
        return np.flatnonzero(named[:-1])


def islands(first: Ints, second: Ints, sizes: tuple[int, int]) -> Islands:
    """From each row's two levels. It is quickest if the second effect has the fewer."""
    partner = np.full(sizes[0], -1, second.dtype)
    for part in slices(len(first), _CHUNK):
        partner[first[part].astype(np.intp)] = second[part]
    root = np.arange(sizes[1], dtype=second.dtype)
    for part in slices(len(first), max(_CHUNK, 4 * sizes[1])):
        root = _joined(root, partner.take(first[part]), second[part])
        if not root.any():
            break
    return Islands(np.where(partner < 0, partner, root.take(partner)), root)


def _joined(root: Ints, left: Ints, right: Ints) -> Ints:
    """Union-find on many edges at once: hook each root to a lower one, then flatten the trees."""
    while True:
        left, right = root.take(left), root.take(right)
        apart = np.flatnonzero(left != right)
        if not len(apart):
            return root
        left, right = left[apart], right[apart]
        np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(above := root.take(root), root):
            root = above


def joint_rank(shared: Ints) -> Ints:
    """The rank of several effects' dummies in each group: exact for two, and never too low.

    `shared` is (effects, effects, groups): the islands of each pair, and the levels on the
    diagonal. An effect repeats one parameter of another for each of their islands, and so all of
    its own if that one determines it. The pairs that count are the heaviest spanning tree (Prim).
    """
    count, _, groups = shared.shape
    each = np.arange(groups)
    rank, repeated = np.zeros(groups, np.int64), np.zeros((count, groups), np.int64)
    waiting = np.ones((count, groups), bool)
    for _ in range(count):
        effect = np.where(waiting, repeated, -1).argmax(axis=0)
        rank += shared[effect, effect, each] - repeated[effect, each]
        waiting[effect, each] = False
        repeated = np.maximum(repeated, shared[:, effect, each])
    return rank
