"""What to take from each row."""

from collections.abc import Callable, Mapping

import polars as pl

from olscli.errors import DataError, UsageError
from olscli.formula.algebra import operands
from olscli.formula.syntax import SHIFTS, Node
from olscli.phrases import quoted
from olscli.reading.reader import Batch
from olscli.reading.sources import LINE_BITS
from olscli.reading.table import RowIds, id_array
from olscli.reading.values.kinds import Field, Kind
from olscli.sampling.expressions import Compiler
from olscli.sampling.labels import JOINER
from olscli.sampling.shifts import as_given


def parts_of(key: Node) -> list[Node]:
    return operands(key, ":")


class Plan:
    """The variables to take from each row. Analyses add to it, and get back their indices."""

    def __init__(self, kinds: dict[str, Kind], spellings: str | None = None) -> None:
        self.kinds = kinds
        self.compiler = Compiler(kinds, spellings)
        self.numbers: list[Node] = []
        self.keys: list[Node] = []
        self.categories: set[int] = set()  # keys that become dummies
        self.by: list[Node] = []
        # For a key, or None for the groups: the most levels, and the refusal of more.
        self.limits: dict[int | None, tuple[int, str]] = {}
        self.weights: int | None = None
        self.frequency: int | None = None  # the number that says how many rows each stands for
        self.optional: set[int] = set()  # numbers of which a row needs only one
        self.required: set[int] = set()
        self.where: pl.Expr | None = None
        self.unit: Node | None = None
        self.time: Node | None = None
        self.step: str | None = None
        self.watched: dict[str, pl.Expr] = {}
        self.watched_kind = Kind.NUMBER
        # The columns that other rows decide (lags, and the row's number), once they are known.
        self.derived: Callable[[RowIds], list[pl.Series]] | None = None
        self._expressions: dict[str, pl.Expr] = {}
        self._slots: dict[object, int] = {}

    @property
    def fields(self) -> list[Field]:
        return list(self.compiler.fields.values())

    @property
    def has_lags(self) -> bool:
        return bool(self.compiler.shifted)

    @property
    def reads_ahead(self) -> bool:
        """Whether every row must be read before any can be used."""
        return self.has_lags or "row" in self.compiler.places

    def order_by(self, unit: Node | None, time: Node | None, step: str | None) -> None:
        """Say what lags match on."""
        if any(part.op in SHIFTS for node in (unit, time) if node for part in node.walk()):
            raise UsageError("Lags match on --unit and --time, so these cannot hold lags.")
        if step:
            from olscli.sampling.periods import parse_step

            parse_step(step)
        if time and self.kind(time) == Kind.TEXT:
            raise DataError(
                f"--time needs numbers or dates, and {quoted(time.name)} holds text. If they are "
                "dates, give their spelling, as in --date-format %b-%Y"
            )
        self.unit, self.time, self.step = unit, time, step

    def panel(self, needed: bool) -> dict[str, pl.Expr]:
        """The time and the unit, to be evaluated apart from the plan's own variables."""
        if self.time is None:
            raise UsageError(
                "A lag needs the rows' order in time. Add --time COL, and --unit COL for a panel. "
                "For the order of the file, use --time 'row()'"
            )
        unit = self._label(parts_of(self.unit), needed) if self.unit else pl.lit(0)
        return {"unit": unit, "time": self.compiler.number(self.time, needed)}

    def watch(self, node: Node) -> None:
        """Keep this number, with the unit and time, of every row: see `Sample.every_row`."""
        self.watched = self.panel(False) | {"number": self.compiler.number(node, needed=False)}
        self.watched_kind = self.kind(node)
        if self.unit:
            self.key(self.unit)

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

    def group_by(self, nodes: list[Node]) -> None:
        self.by = nodes
        if nodes:
            self._expressions["group"] = self._label(nodes)

    def _label(self, parts: list[Node], needed: bool = True) -> pl.Expr:
        labels = [self.compiler.label(part, needed) for part in parts]
        return pl.concat_str(labels, separator=JOINER) if len(labels) > 1 else labels[0]

    def _slot(self, nodes: list[Node], role: str, node: Node) -> int:
        if (slot := self._slots.setdefault((role, node.key), len(nodes))) == len(nodes):
            nodes.append(node)
        return slot

    def restricted(
        self, numbers: set[int], keys: set[int], weighted: bool, given: bool = False
    ) -> "Plan":
        """For other rows: no filter, and zero in place of every variable but these.

        With `given`, each lag is read from a field of its own name, such as lag(x).
        """
        plan, names = Plan(dict(self.kinds), self.compiler.spellings), dict[object, Node]()
        plan.numbers, plan.keys = self.numbers, self.keys
        if given:
            plan.numbers = [as_given(node, names) for node in self.numbers]
            plan.keys = [as_given(node, names) for node in self.keys]
            plan.kinds |= {node.name: self.kind(node) for node in names.values()}
        plan.unit, plan.time, plan.step = self.unit, self.time, self.step
        plan.weights = self.weights if weighted else None
        for at, node in enumerate(plan.numbers):
            needed = at in numbers or at == plan.weights
            number = plan.compiler.number(node) if needed else pl.lit(0.0)
            plan._expressions[f"number {at}"] = number
        for at, node in enumerate(plan.keys):
            label = plan._label(parts_of(node)) if at in keys else pl.lit(0)
            plan._expressions[f"key {at}"] = label
        if plan.has_lags:
            plan.panel(needed=True)
        return plan

    def frame_of(self, batch: Batch) -> pl.DataFrame:
        """All that the expressions read."""
        columns = [*batch.frame, *(self.derived(batch.ids) if self.derived else [])]
        if "line" in self.compiler.places or not columns:
            columns.append(lines_of(batch.ids))
        return batch.frame if len(columns) == batch.frame.width else pl.DataFrame(columns)

    def evaluate(self, frame: pl.DataFrame) -> dict[str, pl.Series]:
        where = {} if self.where is None else {"where": self.where}
        return evaluated(frame, self._expressions | where)

    def plain_numbers(self) -> dict[str, int]:
        """The numbers that are columns as they stand, by the column's id."""
        numbers = (self._expressions[f"number {at}"].meta for at in range(len(self.numbers)))
        return {meta.output_name(): at for at, meta in enumerate(numbers) if meta.is_column()}


def lines_of(ids: RowIds) -> pl.Series:
    return pl.Series("line", id_array(ids) & ((1 << LINE_BITS) - 1), pl.Float64)


def evaluated(frame: pl.DataFrame, wanted: Mapping[str, pl.Expr]) -> dict[str, pl.Series]:
    # A query costs more than the columns that need none.
    found = {k: frame[e.meta.output_name()] for k, e in wanted.items() if e.meta.is_column()}
    if computed := {name: e for name, e in wanted.items() if name not in found}:
        found |= frame.with_columns(**computed).select(*computed).to_dict()
    return {name: found[name] for name in wanted}
