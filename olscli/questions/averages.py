"""The mean row of the design, with some variables set: the heart of margins and fitted curves.

A term is a product of factors. Those that the set variables decide come out of the mean as
constants. The mean of the rest is often that of another term; one pass finds all the others.
"""

import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from olscli.errors import UsageError
from olscli.estimation.model import Factor, Term
from olscli.formula.calculus import ZERO, derivative
from olscli.formula.syntax import Node
from olscli.formula.variables import CELLS, parts
from olscli.questions.evaluation import evaluate
from olscli.questions.identified import combinations
from olscli.questions.setting import Points, Values
from olscli.questions.variables import Variable, Variables
from olscli.sampling.blocks import Block
from olscli.stats.arrays import Floats, Ints, add_by, ratio
from olscli.stats.inference import Estimates


class Setting(NamedTuple):
    values: Mapping[Variable, Values]  # all of one length: a value for each point
    of: Variable | None = None  # keep only the terms that this enters
    slope: bool = False  # their derivative in `of`


class _Product(NamedTuple):
    """Numbers whose product is averaged, within each cell of some categories."""

    nodes: list[Node]
    categories: list[Factor]
    point: tuple[Points, int] | None  # if the numbers depend on one

    @property
    def key(self) -> object:
        return tuple(sorted(n.key for n in self.nodes)), tuple(self.categories), self.point


class _Part(NamedTuple):
    """What a term adds to the rows at each point."""

    columns: Ints  # (points or 1, cells)
    scale: Floats  # for each point
    products: list[_Product]  # one for each point, or one for all


class Averages(Variables):
    def rows(self, settings: Sequence[Setting], weighted: bool = True) -> list[Floats]:
        """For each setting, the mean rows as (groups, points, columns). Frequencies count."""
        points = [Points(self.sample, setting.values) for setting in settings]
        starts = {c.term: at for at, c in reversed([*enumerate(self.fit.design.columns[:-1])])}
        pieces = [
            [
                self._part(starts[term], term, nodes, point)
                for term in (self.terms(setting.of) if setting.of else [(), *self.fit.model.terms])
                for nodes in self._factors(term, setting)
            ]
            for setting, point in zip(settings, points, strict=True)
        ]
        wanted = [product for some in pieces for part in some for product in part.products]
        means = self._means(wanted, starts, weighted or not self.fit.model.spec.weights)
        (groups, width), found = self.fit.design.shape, list[Floats]()
        for point, some in zip(points, pieces, strict=True):
            found.append(rows := np.zeros((groups, point.size, width)))
            for columns, scale, products in some:
                mean = np.stack([means[product.key] for product in products], axis=1)
                with np.errstate(invalid="ignore"):
                    rows[:, np.arange(point.size)[:, None], columns] += mean * scale[:, None]
        return found

    def fitted(self, rows: Floats) -> Estimates:
        """With effects, the errors are those of the difference from the mean row."""
        if not self.fit.absorbed:
            return combinations(self.fit, rows)
        means = self.fit.spread.means
        found, y = combinations(self.fit, rows - means[:, None]), means[:, -1:]
        return found._replace(
            estimate=found.estimate + y, ci_low=found.ci_low + y, ci_high=found.ci_high + y
        )

    def _factors(self, term: Term, setting: Setting) -> Iterator[list[Node]]:
        """A term's numbers; for a slope, those of each part of the product rule."""
        nodes = [self.forms[factor] for factor in term if not factor.categorical]
        if not (setting.slope and setting.of):
            yield nodes
            return
        for at, node in enumerate(nodes):
            if (slope := derivative(node, setting.of.node)) != ZERO:
                yield [*nodes[:at], slope, *nodes[at + 1 :]]

    def _part(self, start: int, term: Term, nodes: list[Node], point: Points) -> _Part:
        nodes = [factor for node in nodes for factor in self._multiplied(node, point)]
        free = [node for node in nodes if not point.decides(node)]
        scale = reduce(operator.mul, (point.numbers(n) for n in nodes if n not in free), np.ones(1))
        columns, stride, categories = np.array([[start]]), 1, []
        for factor in (factor for factor in term if factor.categorical):
            size = len(self.fit.design.labels[factor.slot])
            if point.touches(self.forms[factor]):
                columns = columns + stride * point.codes(factor, self.forms[factor])[:, None]
            else:
                categories.append(factor)
                cells = columns[:, :, None] + stride * np.arange(size)
                columns = cells.reshape(len(columns), -1)
            stride *= size
        mixed = any(map(point.touches, free))
        each = [(point, at) for at in range(point.size)] if mixed else [None]
        return _Part(columns, scale, [_Product(free, categories, at) for at in each])

    def _multiplied(self, node: Node, point: Points) -> list[Node]:
        whole = node.key in point.typed or (node.key in self.slots and not point.touches(node))
        if whole or node.op not in ("*", "I"):
            return [node]
        return [factor for arg in node.args for factor in self._multiplied(arg, point)]

    def _means(
        self, products: list[_Product], starts: dict[Term, int], weighted: bool
    ) -> dict[object, Floats]:
        """Each as (groups, cells)."""
        fit, labels, groups = self.fit, self.fit.design.labels, len(self.fit.n)
        known = {
            _Product([self.forms[f] for f in term], [], None).key: fit.spread.means[:, [at]]
            for term, at in starts.items()
            if weighted and term in fit.model.terms and not any(f.categorical for f in term)
        }
        known[_Product([], [], None).key] = np.ones((groups, 1))
        wanted = {p.key: p for p in products if p.key not in known}
        sizes = [[len(labels[f.slot]) for f in p.categories] for p in wanted.values()]

        def add(totals: list[Floats], block: Block) -> None:
            for total, product, each in zip(totals, wanted.values(), sizes, strict=True):
                cells = block.group
                for factor, size in zip(product.categories, each, strict=True):
                    codes = block.codes[factor.slot]
                    cells = codes if cells is None else cells * np.int64(size) + codes
                values: list[Any] = [
                    self._values(node, block, product.point) for node in product.nodes
                ]
                weights = block.weights if weighted else block.counts
                values += [] if weights is None else [weights]
                with np.errstate(invalid="ignore"):
                    add_by(total, cells, reduce(operator.mul, values or [1.0]), len(block.ids))

        shapes: list[tuple[int, ...]] = [(groups * int(np.prod(each)),) for each in sizes]
        totals = self.sample.blocks.totals(shapes, add) if wanted else []
        weight = (fit.spread.weight if weighted else fit.n)[:, None]
        means = (ratio(total.reshape(groups, -1), weight) for total in totals)
        return known | dict(zip(wanted, means, strict=True))

    def _values(self, node: Node, block: Block, at: tuple[Points, int] | None) -> Floats:
        def given(part: Node) -> pl.Series | None:
            if at and at[0].touches(part):
                values = at[0].given(part)
                return None if values is None else values.new_from_index(at[1], len(block.ids))
            if part.key in self.slots and part.varies:
                return pl.Series(block.values[self.slots[part.key]], nan_to_null=True)
            if part.op in CELLS and any(parts(part)):
                raise UsageError(f"Set {part.name} too: it shares a step with what is set.")
            return None

        if not at and node.key in self.slots:
            return block.values[self.slots[node.key]]
        return evaluate(node, given, self.sample.plan.kind).to_numpy()
