"""From specs and a dataset's columns to models, and one plan for reading all that they need."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from olscli import limits
from olscli.errors import DataError, UsageError
from olscli.estimation.covariances import errors_of
from olscli.estimation.model import Factor, Model, Term
from olscli.estimation.variables import keep_variables
from olscli.formula import advice
from olscli.formula.names import meaning
from olscli.formula.syntax import SHIFTS, Node, call, is_truth
from olscli.formula.terms import LOG_UNITS, Columns, Formula, formula_of, once_each
from olscli.phrases import listed, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.names import Names
from olscli.reading.values.kinds import Kind
from olscli.sampling.plan import Plan
from olscli.spec import Spec


def columns_of(names: Names) -> Columns:
    """A column goes by the first spelling that is typed for it."""
    spellings: dict[int, str] = {}

    def identify(name: str) -> str:
        try:
            return spellings.setdefault(names.position(name), name)
        except DataError:
            if (prefixed := advice.for_prefix(name)) and prefixed[0] in names:
                raise UsageError(f"{name} is Stata's spelling. Write {prefixed[1]}") from None
            if (words := name.split())[1:] and all(word in names for word in words):
                raise UsageError(
                    f"Join several columns with +, as in {' + '.join(words)}"
                ) from None
            raise

    return Columns(names.unique, names.__contains__, identify)


class _Shared(NamedTuple):
    """The options that all the models of one call have in common."""

    where: Node | None
    weights: Node | None
    frequency: Node | None
    time: Node | None
    unit: Node | None
    by: list[Node]
    clusters: list[Node]
    keys: list[Node]
    adoption: Node | None

    @staticmethod
    def of(spec: Spec, columns: Columns) -> "_Shared":
        time, unit = spec.time and columns.time(spec.time), spec.unit and columns.key(spec.unit)
        if time and unit and time.key == unit.key:
            raise UsageError("--unit and --time are two different columns.")
        clusters = columns.keys(spec.clusters)
        if len(clusters) > 2 or once_each(clusters) != clusters:
            raise UsageError("--cluster takes one column, or two different ones.")
        return _Shared(
            where=condition(spec.where, columns) if spec.where else None,
            weights=columns.read(spec.weights) if spec.weights else None,
            frequency=columns.read(spec.frequency) if spec.frequency else None,
            time=time or None,
            unit=unit or None,
            by=once_each(columns.keys(spec.by)),
            clusters=clusters,
            keys=columns.keys(spec.keys),
            adoption=columns.read(spec.adoption.column) if spec.adoption else None,
        )

    @property
    def nodes(self) -> list[Node]:
        single = (self.where, self.weights, self.frequency, self.unit, self.time, self.adoption)
        return [*filter(None, single), *self.by, *self.clusters, *self.keys]

    def plan(self, kinds: dict[str, Kind], spellings: str | None, spec: Spec) -> Plan:
        plan = Plan(kinds, spellings)
        plan.order_by(self.unit, self.time, spec.step)
        if self.adoption and spec.adoption:
            plan.watch(self.adoption)
            if not spec.adoption.by_cohort:  # An empty cohort is a control, but this is unknown.
                plan.number(self.adoption)
        plan.where = plan.compiler.condition(self.where) if self.where else None
        plan.weights = plan.number(self.weights) if self.weights else None
        plan.frequency = plan.number(self.frequency) if self.frequency else None
        plan.group_by(self.by)
        return plan


def resolve(dataset: Dataset, specs: Sequence[Spec]) -> tuple[Plan, list[Model]]:
    """The specs may differ in their formulas and outcomes alone."""
    columns, first = columns_of(dataset.names), specs[0]
    formulas = [formula_of(spec, columns) for spec in specs]
    shared = _Shared.of(first, columns)
    kinds, dates = _kinds(dataset, first, formulas, shared)
    plan = shared.plan(kinds, dataset.reading.spellings, first)

    uses = errors_of(first).options | ({"time", "unit"} if first.ordered else set())
    own = [_resolved(plan, *pair, dates) for pair in zip(specs, formulas, strict=True)]
    common = (
        _keys(plan, shared.clusters),
        _keys(plan, shared.keys),
        plan.key(shared.unit) if shared.unit and "unit" in uses else None,
        plan.number(shared.time) if shared.time and "time" in uses else None,
    )
    models = [Model(*parts, *common, {}) for parts in own]
    if not (plan.has_lags or first.lags_beside or first.adoption):
        _check_used(first, uses)
    _set_limits(plan, models)
    if first.variables:
        keep_variables(plan, models[0])
    references = _references(first, [f for model in models for f in model.categories])
    return plan, [model._replace(references=references) for model in models]


def _kinds(
    dataset: Dataset, spec: Spec, formulas: list[Formula], shared: _Shared
) -> tuple[dict[str, Kind], set[str]]:
    """What each column holds; and those that are dates only when alone, as 20240131 is."""
    regressors = [node for f in formulas for term in (*f.terms, *f.endogenous) for node in term]
    nodes = [node for f in formulas for term in ((f.y,), f.absorb, *f.instruments) for node in term]
    if spec.adoption and spec.adoption.by_cohort and shared.adoption and shared.time:
        _allow_zero(dataset, shared.adoption, shared.time)
    kinds = dataset.kinds(column_names([*nodes, *regressors, *shared.nodes]))
    # An experiment's outcome, or a treatment, may be yes or no.
    binary = formulas[0].y if spec.treatment else None
    if spec.adoption and not spec.adoption.by_cohort:
        binary = shared.adoption
    if binary and binary.op == "column" and kinds.get(binary.value) == Kind.TEXT:
        kinds[binary.value] = Kind.BOOLEAN
    alone = column_names(filter(None, map(_alone, regressors)))
    return kinds, {
        name for name, kind in dataset.kinds(alone, alone).items() if kind != kinds[name]
    }


def _allow_zero(dataset: Dataset, cohort: Node, time: Node) -> None:
    """Among dates, a cohort of 0 is never treated, as an empty one is."""
    if cohort.op == time.op == "column" and Kind.DATE in dataset.kinds([time.value]).values():
        dataset.mark_missing(cohort.value, "0")


def _alone(node: Node) -> Node | None:
    """The column, if the term is only that, at this time or at another."""
    if node.op in SHIFTS:
        return _alone(node.args[0])
    return node if node.op == "column" else None


def _dated(node: Node) -> Node:
    if node.op in SHIFTS:
        return node._replace(args=(_dated(node.args[0]), node.args[1]))
    return Node("date", (node,), text=node.text)


def condition(text: str, columns: Columns) -> Node:
    def identify(name: str) -> str:
        try:
            return columns.identify(name)
        except DataError as error:
            hint = "" if columns.has(name) else f" {advice.for_unknown(name)}"
            raise DataError(f"{error}{hint}") from None

    return columns._replace(identify=identify).read(text)


def column_names(nodes: Iterable[Node]) -> list[str]:
    leaves = (part for node in nodes for part in node.walk() if part.op == "column")
    return list(dict.fromkeys(leaf.value for leaf in leaves if not is_truth(leaf)))


def _keys(plan: Plan, nodes: list[Node]) -> dict[str, int]:
    return {node.name: plan.key(node) for node in nodes}


def _resolved(
    plan: Plan, spec: Spec, formula: Formula, dates: set[str]
) -> tuple[Spec, Factor, list[Term], bool, list[Term], list[Term], dict[str, int]]:
    logged = []

    def factor(node: Node, log: bool) -> Factor:
        if (cell := _alone(node)) and cell.value in dates:
            node = _dated(node)
        inner = node.args[0] if node.op == "C" else node
        kind = plan.kind(inner)
        if node.op == "C" or kind == Kind.TEXT or (kind == Kind.BOOLEAN and node.op == "column"):
            plan.categories.add(plan.key(inner))
            return Factor(inner, plan.key(inner), True, node.op == "C")
        if log and kind != Kind.DATE:
            if node.op in LOG_UNITS:
                raise UsageError(f"{node.name} is already a logarithm. Leave out --log-x.")
            logged.append(node := call("log", node))
        return Factor(node, plan.number(node), False)

    def terms(some: list[tuple[Node, ...]], log: bool) -> list[Term]:
        found: dict[object, Term] = {}  # C(region) and region are one term.
        for term in (tuple(factor(node, log) for node in term) for term in some):
            found.setdefault(frozenset((f.slot, f.categorical) for f in term), term)
        return [*found.values()]

    y = Factor(formula.y, plan.number(formula.y, optional=spec.own_rows), False)
    exogenous, endogenous = (terms(t, spec.log_x) for t in (formula.terms, formula.endogenous))
    if spec.log_x and not logged:
        raise UsageError("--log-x has nothing to act on: no x is a number.")
    instruments, absorb = terms(formula.instruments, False), _keys(plan, formula.absorb)
    return spec, y, exogenous + endogenous, formula.intercept, endogenous, instruments, absorb


def _set_limits(plan: Plan, models: list[Model]) -> None:
    """So that a column of identifiers is refused as soon as that is certain, and not once read."""
    width = 2 + max(len(model.terms) + len(model.instruments) for model in models)
    if plan.by:
        most, names = limits.CELLS // width**2, listed(node.name for node in plan.by)
        plan.limits[None] = (
            most,
            (
                f"{names} makes more than {most:,} groups, past the limit of {limits.CELLS:,} for "
                "groups × terms². Fit fewer groups at a time with --where."
            ),
        )
    for model in models:
        numeric = 2 + sum(not any(f.categorical for f in term) for term in model.terms)
        for name, key in (model.absorb | model.clusters).items():
            plan.limits[key] = (
                limits.CELLS // numeric,
                (
                    f"{quoted(name)} has more than {limits.CELLS // numeric:,} levels, past the "
                    f"limit of {limits.CELLS:,} for effects or clusters × terms. If each row has "
                    "its own, leave it out: --robust treats each row as a cluster."
                ),
            )


def _check_used(spec: Spec, uses: frozenset[str]) -> None:
    purposes = {
        "time": "lag(), lead(), diff(), --se hac and --se dk",
        "unit": "lag(), lead() and diff(). To hold units fixed, use --absorb",
        "step": "lag(), lead() and diff()",
    }
    for option, purpose in purposes.items():
        if getattr(spec, option) and option not in uses:
            raise UsageError(f"Nothing in this model uses --{option}. It is for {purpose}.")


def _references(spec: Spec, categories: list[Factor]) -> dict[int, str]:
    slots = {meaning(f.node.text): f.slot for f in categories}
    slots |= {meaning(f.name): f.slot for f in categories}
    references: dict[int, str] = {}
    for text in spec.references:
        # The name may hold = itself, as in C(a == 1)=true, and so may the level.
        splits = ((text[:at], text[at + 1 :].strip()) for at, c in enumerate(text) if c == "=")
        name, level = next((pair for pair in splits if meaning(pair[0]) in slots), ("", ""))
        if not name:
            known = listed(dict.fromkeys(f.name for f in categories))
            raise UsageError(
                f"--ref takes COL=LEVEL for a category in the model, and {quoted(text)} is not "
                f"that.{f' Its categories are {known}.' * bool(categories)} A numeric column "
                "becomes a category as C(COL). Absorbed effects have no reference."
            )
        if references.setdefault(slots[meaning(name)], level) != level:
            raise UsageError(f"--ref gives {quoted(name)} two reference levels.")
    return references
