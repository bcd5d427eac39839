"""The columns of a model's matrix, and a block of data as rows of it."""

import math
import operator
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from olscli import limits
from olscli.errors import DataError
from olscli.estimation.model import Model, Term
from olscli.estimation.powers import monomials_of
from olscli.results import INTERCEPT
from olscli.sampling.blocks import Block
from olscli.stats.arrays import Ints, Mask
from olscli.stats.rows import Rows


class Column(NamedTuple):
    name: str
    term: Term
    levels: dict[int, int]  # for each category of the term, by key: this column's level


class Design:
    """A category gets a column for every level; `used` then leaves out each group's reference."""

    def __init__(self, model: Model, labels: dict[int, list[str]], groups: int = 1) -> None:
        self.model, self.labels = model, labels
        terms = [*model.terms, *model.instruments]
        sizes = [[len(labels[f.slot]) for f in term if f.categorical] for term in terms]
        count = sum(map(math.prod, sizes))
        if count > limits.TERMS:
            raise DataError(
                f"With its dummies the model has {count:,} terms; the limit is {limits.TERMS:,}. "
                "Hold the largest category fixed with --absorb."
            )
        self.shape = (groups, count + 2)
        if groups * (count + 2) ** 2 > limits.CELLS:
            raise DataError(
                f"{groups:,} groups of {count:,} terms are past the limit of {limits.CELLS:,} for "
                "groups × terms². Fit fewer groups at a time with --where."
            )
        self.columns = [Column(INTERCEPT, (), {})]
        self._starts = []
        for term in [*terms, (model.y,)]:
            self._starts.append((len(self.columns), term))
            keys = [factor.slot for factor in reversed(term) if factor.categorical]
            for choice in product(*(range(len(labels[key])) for key in keys)):
                levels = dict(zip(keys, choice, strict=True))
                parts = (
                    f"{f.name}[{labels[f.slot][levels[f.slot]]}]" if f.categorical else f.name
                    for f in term
                )
                self.columns.append(Column(":".join(parts), term, levels))
        plain = {at: term for at, term in self._starts[:-1] if not any(f.categorical for f in term)}
        self.monomials = monomials_of(plain)
        self.names = [column.name for column in self.columns]
        self.instruments = np.array([column.term in model.instruments for column in self.columns])
        if len(set(self.names[:-1])) < count + 1:
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise DataError(f"Two terms would both be named {twice}. Rename one of the columns.")

    def rows(self, block: Block) -> Rows:
        ones = np.broadcast_to(1.0, len(block.ids))
        dense, columns, sparse, lows = [ones], [0], [], []
        for start, term in self._starts:
            numbers = [block.values[f.slot] for f in term if not f.categorical]
            values = reduce(operator.mul, numbers) if numbers else ones
            if len(numbers) == len(term):
                dense.append(values)
                columns.append(start)
                if start in self.monomials and self.monomials[start].is_product:
                    lows.append(
                        (values, partial(self.monomials[start].error, block.values, values))
                    )
                continue
            at: Ints = np.array([start])
            stride = 1
            for key in (f.slot for f in term if f.categorical):
                at = at + block.codes[key] * stride
                stride *= len(self.labels[key])
            sparse.append((at, values))
        return Rows(self.shape, dense, columns, sparse, block.group, block.weights, lows)

    def used(self, present: dict[int, Mask], references: dict[int, Ints]) -> Mask:
        """The columns of each group's own model, given its levels and its reference levels."""
        used = np.ones(self.shape, bool)
        used[:, 0] = self.model.intercept and not self.model.absorb
        contrasted = self.contrasted() if present else {}
        for index, column in enumerate(self.columns):
            for key, level in column.levels.items():
                used[:, index] &= present[key][:, level]
                if key in contrasted[column.term]:
                    used[:, index] &= references[key] != level
        return used

    def contrasted(self) -> dict[Term, set[int]]:
        """A category loses its reference level if the terms before span the rest of its term."""
        model = self.model
        exogenous = [term for term in model.terms if term not in model.endogenous]
        return _contrasted(exogenous + model.instruments, model.intercept) | _contrasted(
            model.terms, model.intercept
        )

    def at_reference(self, term: Term, references: dict[int, Ints]) -> Mask:
        """For each group, a term's columns that have all of these reference levels."""
        found = np.zeros(self.shape, bool)
        for index, column in enumerate(self.columns):
            if column.term == term:
                found[:, index] = np.all(
                    [column.levels[k] == at for k, at in references.items()], 0
                )
        return found


def _contrasted(terms: list[Term], intercept: bool) -> dict[Term, set[int]]:
    earlier: list[set[tuple[int, bool]]] = [set()] * intercept
    found = {}
    for term in terms:
        factors = {(f.slot, f.categorical) for f in term}
        # Summing a term over the levels of its categories leaves its other factors.
        found[term] = {
            key
            for key, categorical in factors
            for other in earlier * categorical
            if (rest := factors - {(key, True)}) <= other and all(c for _, c in other - rest)
        }
        earlier.append(factors)
    return found
