"""What to take from each row."""

import polars as pl

from olscli.formula.syntax import Node
from olscli.reading.values.kinds import Field, Kind
from olscli.sampling.expressions import Compiler
from olscli.sampling.labels import JOINER


def parts_of(key: Node) -> list[Node]:
    return [part for arg in key.args for part in parts_of(arg)] if key.op == ":" else [key]


class Plan:
    """The variables to take from each row. Analyses add to it, and get back their indices."""

    def __init__(self, kinds: dict[str, Kind]) -> None:
        self.kinds = kinds
        self.compiler = Compiler(kinds)
        self.numbers: list[Node] = []
        self.keys: list[Node] = []
        self.categories: set[int] = set()  # keys that become dummies
        self.by: list[Node] = []
        self.weights: int | None = None
        self.frequency: int | None = None  # the number that says how many rows each stands for
        self.optional: set[int] = set()  # numbers of which a row needs only one
        self.required: set[int] = set()
        self.unit: Node | None = None
        self.time: Node | None = None
        self.step: str | None = None
        self.where: pl.Expr | None = None
        self._expressions: dict[str, pl.Expr] = {}
        self._slots: dict[object, int] = {}

    @property
    def fields(self) -> list[Field]:
        return list(self.compiler.fields.values())

    @property
    def has_lags(self) -> bool:
        return False

    def order_by(self, unit: Node | None, time: Node | None, step: str | None) -> None:
        """Say what lags match on, before any expression is added."""
        self.unit, self.time, self.step = unit, time, step

    def kind(self, node: Node) -> Kind:
        return self.compiler.kind(node)

    def number(self, node: Node, optional: bool = False) -> int:
        """An `optional` number is NaN where a row lacks it, as long as the row has another."""
        index = self._slot(self.numbers, "number", node)
        (self.optional if optional else self.required).add(index)
        self._expressions[f"number {index}"] = self.compiler.number(node)
        return index

    def key(self, node: Node) -> int:
        """A label for each row; for a:b, one for each combination of labels."""
        index = self._slot(self.keys, "key", node)
        self._expressions[f"key {index}"] = self._label(parts_of(node))
        return index

    def _label(self, parts: list[Node]) -> pl.Expr:
        labels = [self.compiler.label(part) for part in parts]
        return pl.concat_str(labels, separator=JOINER) if len(labels) > 1 else labels[0]

    def _slot(self, nodes: list[Node], role: str, node: Node) -> int:
        if (slot := self._slots.setdefault((role, node.key), len(nodes))) == len(nodes):
            nodes.append(node)
        return slot

    def group_by(self, nodes: list[Node]) -> None:
        self.by = nodes
        if nodes:
            self._expressions["group"] = self._label(nodes)

    def restricted(self, numbers: set[int], keys: set[int], weighted: bool) -> "Plan":
        """For other rows: no filter, and zero in place of every variable but these."""
        plan = Plan(self.kinds)
        plan.numbers, plan.keys = self.numbers, self.keys
        plan.weights = self.weights if weighted else None
        for at, node in enumerate(self.numbers):
            needed = at in numbers or at == plan.weights
            plan._expressions[f"number {at}"] = (
                plan.compiler.number(node) if needed else pl.lit(0.0)
            )
        for at, node in enumerate(self.keys):
            label = plan._label(parts_of(node)) if at in keys else pl.lit(0)
            plan._expressions[f"key {at}"] = label
        return plan

    def evaluate(self, frame: pl.DataFrame) -> dict[str, pl.Series]:
        wanted = self._expressions | ({} if self.where is None else {"where": self.where})
        # A query costs more than the columns that need none.
        found = {k: frame[e.meta.output_name()] for k, e in wanted.items() if e.meta.is_column()}
        if computed := {name: e for name, e in wanted.items() if name not in found}:
            found |= frame.with_columns(**computed).select(*computed).to_dict()
        return found
