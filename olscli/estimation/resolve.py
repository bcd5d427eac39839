"""From specs and a dataset's columns to models, and one plan for reading all that they need."""

from collections.abc import Iterable, Sequence

from olscli import limits
from olscli.errors import DataError, UsageError
from olscli.estimation.covariances import errors_of
from olscli.estimation.model import Factor, Model, Term
from olscli.estimation.variables import keep_variables
from olscli.formula import advice
from olscli.formula.syntax import Node, call, is_truth
from olscli.formula.terms import LOG_UNITS, Columns, Formula, formula_of, once_each
from olscli.phrases import listed, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.names import Names, folded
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


def resolve(dataset: Dataset, specs: Sequence[Spec]) -> tuple[Plan, list[Model]]:
    """The specs may differ in their formulas and outcomes alone."""
    columns, shared = columns_of(dataset.names), specs[0]
    formulas = [formula_of(spec, columns) for spec in specs]
    where = condition(shared.where, columns) if shared.where else None
    weights, frequency, time = (
        columns.read(text) if text else None
        for text in (shared.weights, shared.frequency, shared.time)
    )
    by, clusters, keys = map(columns.keys, (shared.by, shared.clusters, shared.keys))
    watched = list(map(columns.read, shared.watched))
    unit = columns.keys([shared.unit])[0] if shared.unit else None
    if len(clusters) > 2 or once_each(clusters) != clusters:
        raise UsageError("--cluster takes one column, or two different ones.")

    regressors = [node for f in formulas for term in (*f.terms, *f.endogenous) for node in term]
    nodes = [node for f in formulas for term in ((f.y,), f.absorb, *f.instruments) for node in term]
    nodes += [*regressors, *filter(None, (where, weights, frequency, unit, time))]
    kinds = dataset.kinds(column_names([*nodes, *by, *clusters, *keys, *watched]))
    if shared.treatment and (y := formulas[0].y).op == "column" and kinds.get(y.value) == Kind.TEXT:
        kinds[y.value] = Kind.BOOLEAN  # An experiment's outcome may be yes or no.
    plan = Plan(kinds, dataset.reading.spellings)
    alone = [node.value for node in regressors if node.op == "column" and not is_truth(node)]
    # Such as 20240131, which is a date where it stands alone and a number in arithmetic.
    dates = {n for n, kind in dataset.kinds(alone, alone).items() if kind != plan.kinds[n]}
    plan.order_by(unit, time, shared.step)
    if watched:
        plan.watch(watched)
    plan.where = plan.compiler.condition(where) if where else None
    plan.weights = plan.number(weights) if weights else None
    plan.frequency = plan.number(frequency) if frequency else None
    plan.group_by(once_each(by))

    uses = errors_of(shared).options | ({"time", "unit"} if shared.ordered else set())
    parts = [
        _resolved(plan, spec, formula, dates) for spec, formula in zip(specs, formulas, strict=True)
    ]
    common = (
        _keys(plan, clusters),
        _keys(plan, keys),
        plan.key(unit) if unit and "unit" in uses else None,
        plan.number(time) if time and "time" in uses else None,
    )
    models = [Model(*own, *common, {}) for own in parts]
    _check_used(shared, uses | ({"unit", "time", "step"} if plan.has_lags or watched else set()))
    _set_limits(plan, models)
    if shared.variables:
        keep_variables(plan, models[0])
    references = _references(shared, [f for model in models for f in model.categories])
    return plan, [model._replace(references=references) for model in models]


def condition(text: str, columns: Columns) -> Node:
    def identify(name: str) -> str:
        try:
            return columns.identify(name)
        except DataError as error:
            hint = "" if columns.has(name) else f' In --where, text needs quotes: "{name}".'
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
        if node.op == "column" and node.value in dates:
            node = Node("date", (node,), text=node.text)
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


def _check_used(spec: Spec, uses: set[str] | frozenset[str]) -> None:
    purposes = {
        "time": "lag(), lead(), diff(), --se hac and --se dk",
        "unit": "lag(), lead() and diff(). To hold units fixed, use --absorb",
        "step": "lag(), lead() and diff()",
    }
    for option, purpose in purposes.items():
        if getattr(spec, option) and option not in uses:
            raise UsageError(f"Nothing in this model uses --{option}. It is for {purpose}.")


def _references(spec: Spec, categories: list[Factor]) -> dict[int, str]:
    slots = {folded(f.name): f.slot for f in categories}
    slots |= {f"c({name})": slot for name, slot in slots.items()}
    references: dict[int, str] = {}
    for text in spec.references:
        name, equals, level = text.partition("=")
        if not equals or (slot := slots.get(folded(name.strip("` ")))) is None:
            raise UsageError(
                f"--ref takes COL=LEVEL for a category in the model, and {quoted(text)} is not "
                "that. A numeric column becomes a category as C(COL)."
            )
        if references.setdefault(slot, level.strip()) != level.strip():
            raise UsageError(f"--ref gives {quoted(name)} two reference levels.")
    return references
