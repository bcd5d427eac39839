"""Powers and products of a model's own variables, to more digits than float64 holds.

The square of an epoch second is rounded by more than the curve that it adds to a straight line.
"""

from collections import Counter
from functools import reduce
from typing import NamedTuple

import numpy as np

from olscli.estimation.effects import Spread
from olscli.estimation.model import Term
from olscli.formula.syntax import Node, whole_number
from olscli.stats.arrays import EPSILON, Floats
from olscli.stats.double import Double

_HIGHEST = 40


class Monomial(NamedTuple):
    """A constant times whole powers of some of a block's values."""

    constant: float
    degrees: Counter[int]  # by slot

    @property
    def is_product(self) -> bool:
        return self.degrees.total() > 1

    def times(self, other: "Monomial") -> "Monomial":
        return Monomial(self.constant * other.constant, self.degrees + other.degrees)

    def error(self, values: list[Floats], rounded: Floats) -> Floats:
        """What rounding took from the product of these values."""
        first, *others = (Double(values[slot], np.zeros(1)) for slot in self.degrees.elements())
        for other in others + [Double(np.array([self.constant]))] * (self.constant != 1):
            first = first * other
        error = (first.high - rounded) + first.low
        # A row made up for a picture may hold a square at its mean, which is not the mean's square.
        return np.where(np.abs(error) <= 4 * _HIGHEST * EPSILON * np.abs(rounded), error, 0.0)


def monomials_of(terms: dict[int, Term]) -> dict[int, Monomial]:
    """The terms that are powers or products, and those that they are made of. Both go by column."""
    slots: dict[object, int] = {f.node.key: f.slot for term in terms.values() for f in term}
    for factor in (f for term in terms.values() for f in term):
        if factor.node.op == "^" and whole_number(factor.node.args[1]) == 1:
            slots.setdefault(factor.node.args[0].key, factor.slot)
    found = {
        at: reduce(Monomial.times, filter(None, (_monomial(f.node, slots) for f in term)))
        for at, term in terms.items()
    }
    multiplied = {slot for each in found.values() if each.is_product for slot in each.degrees}
    return {at: each for at, each in found.items() if multiplied & each.degrees.keys()}


def _monomial(node: Node, slots: dict[object, int]) -> Monomial | None:
    """In terms of the innermost parts of `node` that `slots` has, by their key."""
    return _expanded(node, slots) or (
        Monomial(1.0, Counter([slots[node.key]])) if node.key in slots else None
    )


def _expanded(node: Node, slots: dict[object, int]) -> Monomial | None:
    if node.op == "number":
        return Monomial(float(node.value), Counter())
    if node.op not in ("I", "neg", "*", "/", "^"):
        return None
    parts = [part for arg in node.args if (part := _monomial(arg, slots))]
    if len(parts) < len(node.args):
        return None
    if node.op == "^":
        power = whole_number(node.args[1]) or 0
        parts = parts[:1] * power * (power * max(parts[0].degrees.total(), 1) <= _HIGHEST)
    elif node.op == "/":
        divisor = 0 if parts[1].degrees else parts[1].constant
        parts = [parts[0], Monomial(1 / divisor, Counter())] if divisor else []
    found = Monomial(-1.0 if node.op == "neg" else 1.0, Counter())
    for part in parts:
        found = found.times(part)
    return found if parts else None


def shared_noise(noise: Floats, monomials: dict[int, Monomial], spread: Spread) -> Floats:
    """The noise for `solve`, given that a variable's rounding moves all its powers together.

    A relative error e in x changes xᵏ by k·e·xᵏ. Most of that is the same k·e·mean in every row,
    which cancels in just the combinations of powers that nearly cancel themselves.
    """
    weight, means, variation = spread
    slots = sorted({slot for found in monomials.values() for slot in found.degrees})
    degrees = np.zeros((noise.shape[1], len(slots)))
    for column, found in monomials.items():
        degrees[column] = [found.degrees[slot] for slot in slots]
    offsets, total = 3 * EPSILON * means * np.sqrt(weight)[:, None], degrees.sum(axis=1)
    own = np.abs(noise - np.abs(offsets)) + 3 * EPSILON * total * np.sqrt(variation)
    return np.dstack([np.where(total > 0, own, noise), offsets[:, :, None] * degrees])
