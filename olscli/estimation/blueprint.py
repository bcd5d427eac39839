"""A model's words, resolved against the data: where each variable will stand in a block."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from olscli.errors import DataError, UsageError
from olscli.formula.syntax import Node, call, column
from olscli.formula.terms import LOG_UNITS, Formula, expression, formula_of
from olscli.phrases import quoted
from olscli.reading.dataset import Dataset
from olscli.reading.names import folded
from olscli.reading.values.kinds import Kind
from olscli.sampling.expressions import is_truth
from olscli.sampling.plan import Plan
from olscli.spec import Spec


class Factor(NamedTuple):
    node: Node
    slot: int  # among a block's codes if categorical, else among its values
    categorical: bool
    declared: bool = False  # by C(), so not to be second-guessed

    @property
    def name(self) -> str:
        return self.node.name


class Blueprint(NamedTuple):
    spec: Spec
    y: Factor
    terms: list[tuple[Factor, ...]]
    intercept: bool
    absorb: dict[str, int]  # name: key
    clusters: dict[str, int]
    time: int | None
    references: dict[int, str]  # key: level

    @property
    def factors(self) -> list[Factor]:
        return list({(f.slot, f.categorical): f for term in self.terms for f in term}.values())

    @property
    def categories(self) -> list[Factor]:
        return [factor for factor in self.factors if factor.categorical]

    @property
    def columns(self) -> list[str]:
        """The data columns that the terms read."""
        return list(dict.fromkeys(name for f in self.factors for name in f.node.columns))


def draw_up(dataset: Dataset, specs: Sequence[Spec]) -> tuple[Plan, list[Blueprint]]:
    """One plan for all the models, which therefore share their rows."""
    has, shared = dataset.names.__contains__, specs[0]
    formulas = [formula_of(spec, has) for spec in specs]
    where, weights, time = (
        expression(text, has) if text else None
        for text in (shared.where, shared.weights, shared.inference.time)
    )
    keys = [*shared.by, *shared.inference.clusters, *(key for f in formulas for key in f.absorb)]
    nodes = [node for f in formulas for term in ((f.y,), *f.terms) for node in term]
    nodes += [*filter(None, (weights, time)), *map(column, keys)]
    names = _column_names([*nodes, *filter(None, [where])])
    for name in names:
        _check_exists(
            dataset, name, in_condition=name not in _column_names(nodes) if where else False
        )
    plan = Plan(dataset.kinds(names))
    plan.where = plan.compiler.condition(where) if where else None
    plan.weights = plan.number(weights) if weights else None
    plan.group_by([column(name) for name in dict.fromkeys(shared.by)])
    time_slot = plan.number(time) if time else None
    blueprints = [_blueprint(plan, s, f, time_slot) for s, f in zip(specs, formulas, strict=True)]
    references = _references(shared, [f for blueprint in blueprints for f in blueprint.categories])
    return plan, [blueprint._replace(references=references) for blueprint in blueprints]


def _column_names(nodes: Iterable[Node]) -> list[str]:
    leaves = (part for node in nodes for part in node.walk() if part.op == "column")
    return list(dict.fromkeys(leaf.value for leaf in leaves if not is_truth(leaf)))


def _check_exists(dataset: Dataset, name: str, in_condition: bool) -> None:
    try:
        dataset.names.position(name)
    except DataError as error:
        if in_condition and name not in dataset.names:
            raise DataError(f'{error} In --where, text needs quotes: "{name}".') from None
        raise


def _blueprint(plan: Plan, spec: Spec, formula: Formula, time: int | None) -> Blueprint:
    logged = []

    def factor(node: Node) -> Factor:
        kind = plan.kinds.get(node.value) if node.op == "column" else None
        if node.op == "C" or kind in (Kind.TEXT, Kind.BOOLEAN):
            inner = node.args[0] if node.op == "C" else node
            plan.categories.add(plan.key(inner))
            return Factor(inner, plan.key(inner), True, node.op == "C")
        if spec.log_x and kind != Kind.DATE:
            if node.op in LOG_UNITS:
                raise UsageError(f"{node.name} is already a logarithm. Leave out --log-x.")
            logged.append(node := call("log", node))
        return Factor(node, plan.number(node), False)

    y = Factor(formula.y, plan.number(formula.y), False)
    terms = [tuple(map(factor, term)) for term in formula.terms]
    if spec.log_x and not logged:
        raise UsageError("--log-x has nothing to act on: no x is a number.")
    absorb, clusters = (
        {name: plan.key(column(name)) for name in names}
        for names in (formula.absorb, spec.inference.clusters)
    )
    return Blueprint(spec, y, terms, formula.intercept, absorb, clusters, time, {})


def _references(spec: Spec, categories: list[Factor]) -> dict[int, str]:
    slots = {folded(f.name): f.slot for f in categories}
    slots |= {f"c({name})": slot for name, slot in slots.items()}
    references: dict[int, str] = {}
    for text in spec.references:
        name, equals, level = text.partition("=")
        if not equals or folded(name) not in slots:
            raise UsageError(
                f"--ref takes COL=LEVEL for a category in the model, and {quoted(text)} is not "
                "that. A numeric column becomes a category as C(COL)."
            )
        if references.setdefault(slots[folded(name)], level.strip()) != level.strip():
            raise UsageError(f"--ref gives {quoted(name)} two reference levels.")
    return references
