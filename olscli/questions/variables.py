"""The variables of a fit: what its regressors are made of."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.fit import Fit
from olscli.estimation.model import Factor, Term
from olscli.formula.calculus import apply, constant, product
from olscli.formula.syntax import Node, number
from olscli.formula.variables import CELLS, cells_in, lags_inside, parts, variables
from olscli.phrases import figure, listed, quoted
from olscli.questions.dummies import is_binary, stored_powers
from olscli.questions.naming import Naming
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Mask

Key = tuple[Any, ...]


class Variable(NamedTuple):
    """A column, a lag, a category, or a step such as I(age > 40)."""

    node: Node
    name: str
    slot: int | None  # among a block's codes if categorical, else among its values, if it is kept
    levels: tuple[str, ...] | None = None  # of a category, or 0 and 1 for a dummy
    categorical: bool = False


class Variables:
    """Of a fit whose spec asked for `variables`."""

    def __init__(self, fit: Fit, sample: Sample, link_powers: bool = True) -> None:
        """With `link_powers`, a column such as expersq moves with the one whose power it is."""
        self.fit, self.sample, self._linked = fit, sample, link_powers
        self.is_binary = cache(partial(is_binary, sample))
        # Each factor as an expression of the variables.
        self.forms = {f: lags_inside(f.node) for term in fit.model.terms for f in term}
        self.powers = stored_powers(fit, sample)
        for column, (base, degree, scale) in self.powers.items() if link_powers else ():
            power = apply("^", self.forms[base], number(degree))
            self.forms[column] = product(constant(scale), power)
        self.slots = {node.key: slot for slot, node in enumerate(sample.plan.numbers)}
        self.slots |= {form.key: f.slot for f, form in self.forms.items() if not f.categorical}
        self._inside = {f: {part.key for part in parts(form)} for f, form in self.forms.items()}
        found = {form.key: self._category(f) for f, form in self.forms.items() if f.categorical}
        own: dict[Key, Variable] = {}
        for factor, form in self.forms.items():
            for node in [form] if factor.categorical else variables(form):
                if node.key not in own:
                    own[node.key] = found.get(node.key) or self._number(node)
        # I(region == "west") moves with region, and has no effect of its own beside it.
        discrete = {key for key, variable in own.items() if variable.levels}
        self.variables = [
            variable
            for variable in own.values()
            if variable.node.op in CELLS or not {c.key for c in cells_in(variable.node)} <= discrete
        ]
        # A column inside a step can be set, though it has no slope.
        for cell in (cell for form in self.forms.values() for cell in cells_in(form)):
            own.setdefault(cell.key, Variable(cell, cell.name, self.slots.get(cell.key)))
        self._named = {variable.name: variable for variable in own.values()}
        self.naming = Naming(self._named)

    def _category(self, factor: Factor) -> Variable:
        labels = tuple(self.fit.design.labels[factor.slot])
        return Variable(self.forms[factor], factor.name, factor.slot, labels, True)

    def _number(self, node: Node) -> Variable:
        slot = self.slots[node.key]
        return Variable(node, node.name, slot, ("0", "1") if self.is_binary(slot) else None)

    def variable(self, text: str) -> Variable:
        if (name := self.naming.find(text)) is None:
            raise UsageError(
                f"{quoted(text)} is not one of the variables that the model's terms are made of: "
                f"{listed(self._named, 12)}."
            )
        return self._named[name]

    def holds(self, factor: Factor, variable: Variable) -> bool:
        return variable.node.key in self._inside[factor]

    def terms(self, variable: Variable) -> list[Term]:
        """Those that it enters."""
        key, inside = variable.node.key, self._inside
        return [term for term in self.fit.model.terms if any(key in inside[f] for f in term)]

    def partners(self, variable: Variable) -> list[Variable]:
        """The other variables in the terms that it enters."""
        keys = set[Key]().union(*(self._inside[f] for term in self.terms(variable) for f in term))
        return [other for other in self.variables if other != variable and other.node.key in keys]

    def absorbed(self, variable: Variable) -> Mask:
        """The groups in which it is the same throughout each level of some fixed effect.

        A term of its own is then dropped as collinear. This tells when it has none, as in a:b.
        """
        found, slot = np.zeros(len(self.fit.n), bool), variable.slot
        if slot is None or not self.fit.absorbed or any(len(t) == 1 for t in self.terms(variable)):
            return found
        for key in (self.sample.keys[at] for at in self.fit.model.absorb.values()):

            def add(extremes: Floats, block: Block, at: int = key.slot) -> None:
                values = 1.0 * (block.codes if variable.categorical else block.values)[slot]
                np.fmax.at(extremes[0], block.codes[at], values)
                np.fmax.at(extremes[1], block.codes[at], -values)

            start = partial(np.full, (2, len(key.group)), -np.inf)
            high, low = self.sample.blocks.fold(start, add, lambda a, b: np.fmax(a, b))
            found |= np.bincount(key.group[high > -low], minlength=len(found)) == 0
        return found

    @property
    def notes(self) -> list[Note]:
        notes = []
        for column, (base, degree, scale) in self.powers.items():
            power, times = f"{base.name}^{degree}", f"{figure(scale, 2)} times "
            how = "so the two move together."
            if not self._linked:
                how = f"but is held fixed here. For the whole effect, use {power} in its place."
            what = times * (times != "1 times ") + power
            notes.append(Note("square", f"{column.name} is {what}, {how}"))
        return notes
