"""Variables set to chosen values."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from olscli.errors import DataError, UsageError
from olscli.estimation.model import Factor
from olscli.formula.syntax import Node
from olscli.formula.variables import CELLS, parts
from olscli.phrases import listed, quoted
from olscli.questions.evaluation import evaluate
from olscli.questions.variables import Key, Variable
from olscli.reading.points import typed_batch
from olscli.reading.values.kinds import Field
from olscli.sampling.expressions import Compiler
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Floats, Ints

Values = Sequence[float | str] | Floats  # numbers, or texts as a user would type them


class Points:
    """Values for some variables, as expressions and categories need them."""

    def __init__(self, sample: Sample, values: Mapping[Variable, Values]) -> None:
        self.sample, self.size = sample, max(map(len, values.values()), default=1)
        self.typed = {variable.node.key: given for variable, given in values.items()}
        self._converted: dict[Key, pl.Series] = {}
        for variable in values:  # A wrong value is refused even if no term needs it.
            if variable.categorical and variable.slot is not None:
                self.codes(Factor(variable.node, variable.slot, True), variable.node)
            elif (given := self.given(variable.node)) is not None and given.has_nulls():
                raise UsageError(f"--at needs a value for {variable.name}.")

    def touches(self, node: Node) -> bool:
        return bool(self.typed) and any(part.key in self.typed for part in parts(node))

    def decides(self, node: Node) -> bool:
        if node.key in self.typed or not any(parts(node)):
            return True
        return node.op not in CELLS and all(map(self.decides, node.args))

    def given(self, node: Node) -> pl.Series | None:
        if (key := node.key) in self.typed and key not in self._converted:
            self._converted[key] = self._read(node, self.typed[key])
        return self._converted.get(key)

    def _read(self, node: Node, values: Values) -> pl.Series:
        if not isinstance(values[0], str):
            return pl.Series(values, dtype=pl.Float64)
        field, reading = Field(node.name, self.sample.plan.kind(node)), self.sample.dataset.reading
        texts = [{node.name: str(value)} for value in values]
        return typed_batch(texts, [field], reading.date_format).frame[field.id]

    def numbers(self, node: Node) -> Floats:
        if node.op == "number":
            return np.array([float(node.value)])
        return evaluate(node, self.given, self.sample.plan.kind).to_numpy()

    def codes(self, factor: Factor, form: Node) -> Ints:
        levels = self.sample.levels[factor.slot]
        if not self.decides(form):
            raise UsageError(f"Set every column of {factor.name}, or none of them.")
        labels = self.typed.get(form.key)
        if labels is None:
            labels = evaluate(form, self.given, self.sample.plan.kind, Compiler.label).to_list()
        known: dict[str, int | None] = {name: at for at, name in enumerate(levels.names())}
        for label in set(map(str, labels)) - known.keys():
            if (level := levels.level_of(label)) is None:
                raise DataError(
                    f"{factor.name} has no level {quoted(label)}. Its levels are "
                    f"{listed(levels.names())}."
                )
            known[label] = level
        return np.array([known[str(label)] for label in labels])
