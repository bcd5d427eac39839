"""For each group: which rows were used, and how the errors were computed."""

from collections.abc import Iterator

import numpy as np

from olscli.errors import DataError
from olscli.estimation.cautions import cautions
from olscli.estimation.model import Model
from olscli.estimation.variance import Variance
from olscli.results import SCHEMA_VERSION, Account, Estimate, Failure
from olscli.sampling.labels import REASONS
from olscli.stats.inference import Estimates


def accounts(model: Model, variance: Variance) -> Iterator[tuple[int, Account | Failure]]:
    """In the groups' order. A group whose rows were all filtered out is not one."""
    study, spec, y = model.study, model.blueprint.spec, model.design.names[-1]
    sample, notes = study.sample, cautions(model, variance)
    groups, reasons = sample.groups, (*REASONS, "singleton")
    lost = [groups.dropped[r] if groups else [sample.tally.rows[r]] for r in REASONS]
    dropped = np.array([*lost, study.singletons]).T
    listed = np.flatnonzero(model.census.n + dropped[:, 1:].sum(axis=1)).tolist()
    by = {node.name: groups.values(i) for i, node in enumerate(sample.plan.by)} if groups else {}
    if all(group in model.failures for group in listed):
        raise DataError(f"No group can be fitted. In the first: {model.failures[listed[0]]}")
    n, left_out = model.census.n.tolist(), dropped.tolist()
    for group in listed:
        label: dict[str, object] = {name: values[group] for name, values in by.items()}
        if group in model.failures:
            error = model.failures[group]
            yield (
                group,
                Failure(
                    schema_version=SCHEMA_VERSION, group=label, n=n[group], error=error, notes=[]
                ),
            )
            continue
        account: Account = {
            "schema_version": SCHEMA_VERSION,
            "group": label,
            "y": y,
            "se_type": variance.kind,
            "level": spec.inference.level,
            "n": n[group],
            "rows_dropped": dict(zip(reasons, left_out[group], strict=True)),
            "notes": study.notes + notes[group] if group in notes else study.notes,
        }
        if not groups:
            del account["group"]
            for (column, token), count in sorted(sample.tally.tokens.items()):
                account.setdefault("missing_values", {}).setdefault(column, {})[token] = count
        if spec.weights:
            account["weights"] = spec.weights
        if variance.clusters:
            account["clusters"] = {name: int(c[group]) for name, c in variance.clusters.items()}
        if variance.lags is not None:
            account["lags"] = int(variance.lags[group])
        yield group, account


def estimate_records(estimates: Estimates) -> list[Estimate]:
    """A record for each estimate, group after group."""
    return [
        {"estimate": b, "std_error": se, "t": t, "p": p, "ci_low": low, "ci_high": high}
        for b, se, t, p, low, high in zip(*(a.ravel().tolist() for a in estimates), strict=True)
    ]
