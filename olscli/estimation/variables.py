"""Keeping the values inside terms, such as x in log(x), for questions that change them."""

from olscli.estimation.model import Model
from olscli.formula.variables import cells_in, lags_inside, variables
from olscli.reading.values.kinds import Kind
from olscli.sampling.plan import Plan

_FORGIVING = ("if", "missing", "and", "or", "in")  # These may have a value where a part has none.


def keep_variables(plan: Plan, model: Model) -> None:
    """It adds numbers to the plan, and leaves out no further row."""
    for node in (lags_inside(f.node) for f in model.factors if not f.categorical):
        if optional := any(part.op in _FORGIVING for part in node.walk()):
            plan.number(model.y.node, optional=True)  # A row needs one of the optional numbers.
        for part in (*variables(node), *cells_in(node)):
            if plan.kind(part) != Kind.TEXT:
                plan.number(part, optional)
