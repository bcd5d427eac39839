"""`describe`: the columns, and how the file was read."""

from collections.abc import Sequence
from functools import partial

from olscli.errors import UsageError
from olscli.formula.syntax import Node
from olscli.formula.terms import mentioned
from olscli.phrases import quoted
from olscli.reading.dataset import Dataset
from olscli.results.describe import Description
from olscli.sampling.plan import Plan
from olscli.sampling.profile import Profile
from olscli.spec import Data, Spec

MOST_CHOSEN = 500


def describe(data: Data, chosen: Sequence[str] = (), where: Sequence[str] = ()) -> Description:
    wanted = [options for options in mentioned(Spec(x=(*chosen, *where))) if all(options)]
    return Dataset.read(data, wanted, partial(_description, chosen, where))


def _description(chosen: Sequence[str], where: Sequence[str], dataset: Dataset) -> Description:
    names, conditions, deciding = dataset.names.unique, [], []
    if chosen or where:
        from olscli.estimation.resolve import column_names, columns_of, condition

        columns = columns_of(dataset.names)
        names = _names(columns.each(chosen)) if chosen else names
        conditions = [condition(text, columns) for text in where]
        deciding = column_names(conditions)
    kinds = dataset.kinds(list(dict.fromkeys([*names, *deciding])))
    plan = Plan(kinds, dataset.reading.spellings)
    if conditions:
        plan.where = plan.compiler.condition(Node("and", tuple(conditions)))
    if plan.has_lags:
        raise UsageError("describe has no --time, so its --where cannot hold lags.")
    profile = Profile(dataset, plan, names, correlate=bool(chosen))
    reader = dataset.first
    read = {
        "files": [source.name for source in dataset.sources],
        "format": reader.table.format,
        "compression": reader.source.compression,
        **reader.table.details(),
        "decimal": dataset.decimal,
    }
    return Description(
        rows=profile.rows,
        read=read,
        columns=profile.columns(),
        rows_left_out=profile.left_out if where else None,
        correlations=profile.correlations() if chosen else None,
        notes=dataset.notes + profile.notes(),
    )


def _names(nodes: list[Node]) -> list[str]:
    for node in nodes:
        if node.op != "column":
            raise UsageError(f"--column takes a column's name, and {quoted(node.text)} is not one.")
    if len(nodes) > MOST_CHOSEN:
        raise UsageError(f"--column takes at most {MOST_CHOSEN} columns. Leave it out to see all.")
    return list(dict.fromkeys(node.value for node in nodes))
