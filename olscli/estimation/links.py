"""How a model's fixed effects are linked: the parameters they take, and the sums they identify."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key
from olscli.stats.arrays import Floats, Ints, Mask
from olscli.stats.effects import Islands, islands, joint_rank
from olscli.stats.stream import Stream


class Links(NamedTuple):
    keys: list[Key]
    islands: dict[tuple[int, int], Islands]  # for each pair of keys, in order
    shared: Ints  # (keys, keys, groups): each pair's islands, and on the diagonal the levels
    # Random effects that add up to zero in every row, by slot. Pairs tell all for two effects.
    null: dict[int, Floats] | None = None

    @staticmethod
    def of(keys: list[Key], codes: list[Ints], groups: int) -> "Links":
        """`codes` holds every row's levels, and may be empty for a single key."""
        shared = np.zeros((len(keys), len(keys), groups), np.int64)
        for at, key in enumerate(keys):
            shared[at, at] = key.per_group(groups)
        found = {}
        for a, b in combinations(range(len(keys)), 2):
            found[a, b] = islands(codes[a], codes[b], (len(keys[a].group), len(keys[b].group)))
            owners = keys[b].group[found[a, b].names]
            shared[a, b] = shared[b, a] = np.bincount(owners, minlength=groups)
        return Links(keys, found, shared)

    def needed(self) -> list[int]:
        """Without the keys that another determines, as a shop does its town."""
        left = list(range(len(self.keys)))
        for b in left[::-1]:
            if any(a != b and (self.shared[a, b] == self.shared[b, b]).all() for a in left):
                left.remove(b)
        return left

    def identifies(self, block: Block) -> Mask:
        codes = [block.codes[key.slot] for key in self.keys]
        linked = [key.present[code] for key, code in zip(self.keys, codes, strict=True)]
        for (a, b), found in self.islands.items():
            linked.append(found.first[codes[a]] == found.second[codes[b]])
        if self.null:
            total = sum(values[block.codes[slot]] for slot, values in self.null.items())
            linked.append(np.abs(total) < 1e-4)
        return np.logical_and.reduce(linked)

    def nested_rank(self, blocks: Stream[Block], clusters: list[Key]) -> Ints:
        """The rank of the effects whose levels each lie within one cluster."""
        nested = np.zeros(self.shared.shape[1:], bool)
        for found, effect in zip(nested, self.keys, strict=True):
            for cluster in clusters:
                found |= lies_within(blocks, len(found), effect, cluster)
        return joint_rank(self.shared * nested * nested[:, None])


def lies_within(blocks: Stream[Block], groups: int, effect: Key, cluster: Key) -> Mask:
    """For each group. Without --by, the first rows are nearly always enough to say no."""
    if effect.slot == cluster.slot:
        return np.ones(groups, bool)
    if groups == 1 and _straddling(blocks.first(), effect, cluster).any():
        return np.array([False])
    return effect.per_group(groups, _straddling(blocks, effect, cluster)) == 0


def _straddling(blocks: Stream[Block], effect: Key, cluster: Key) -> Mask:
    levels, clusters, size = effect.slot, cluster.slot, len(effect.group)

    def add(extremes: Ints, block: Block) -> None:
        at, codes = block.codes[levels].astype(np.intp), block.codes[clusters]
        np.maximum.at(extremes[0], at, codes)
        np.maximum.at(extremes[1], at, -codes)

    def start() -> Ints:
        return np.full((2, size), 1 - 2**31, np.int32)

    high, low = blocks.fold(start, add, lambda a, b: np.maximum(a, b))
    return high > -low
