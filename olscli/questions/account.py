"""For each group: which rows were used, and how the errors were computed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from olscli.errors import DataError
from olscli.estimation.cautions import cautions
from olscli.estimation.fit import Fit
from olscli.results import Estimate
from olscli.results.fit import Failure
from olscli.sampling.labels import REASONS
from olscli.sampling.sample import Sample
from olscli.stats.inference import Estimates


def accounts(fit: Fit, sample: Sample) -> Iterator[tuple[int, dict[str, Any] | Failure]]:
    """The fields of an `Account`, in the groups' order. A group filtered out whole is not one."""
    spec, groups, notes = fit.model.spec, sample.groups, cautions(fit)
    reasons = [reason for reason in REASONS if reason != "lag" or sample.plan.has_lags]
    lost = {r: groups.dropped[r] if groups else [sample.tally.rows[r]] for r in reasons}
    dropped = np.array([*lost.values(), sample.singletons]).T
    listed = np.flatnonzero(fit.n + dropped[:, 1:].sum(axis=1)).tolist()
    if all(group in fit.failures for group in listed):
        raise DataError(f"No group can be fitted. In the first: {fit.failures[listed[0]]}")
    by = {node.name: groups.values(i) for i, node in enumerate(sample.plan.by)} if groups else {}
    missing: dict[str, dict[str, int]] = {}
    for (column, token), count in sorted({} if groups else sample.tally.tokens.items()):
        missing.setdefault(column, {})[token] = count
    shared = {
        "y": fit.design.names[-1],
        "se_type": fit.errors.name,
        "level": spec.level,
        "missing_values": missing or None,
        "weights": spec.weights,
        "frequency": spec.frequency,
        "time": spec.time,
        "step": sample.step,
    }
    reasons += ["singleton", "totals_rows"]
    totals = np.full(len(dropped), sample.dataset.totals_rows)  # They belong to no one group.
    n, left_out, lags = fit.n.tolist(), np.c_[dropped, totals].tolist(), fit.variance.lags
    for group in listed:
        label = {name: values[group] for name, values in by.items()}
        if group in fit.failures:
            yield group, Failure(group=label, n=n[group], error=fit.failures[group], notes=[])
            continue
        yield (
            group,
            shared
            | {
                "group": label or None,
                "n": n[group],
                "rows_dropped": dict(zip(reasons, left_out[group], strict=True)),
                "clusters": {name: int(count[group]) for name, count in fit.clusters.items()}
                or None,
                "lags": None if lags is None else int(lags[group]),
                "notes": sample.notes + notes.get(group, []),
            },
        )


def estimate_records(found: Estimates, *more: Any) -> list[Estimate]:
    """A record for each estimate, group after group. `more` are arrays of the fields after df."""
    *columns, df = found
    own = df.ravel().tolist() if df.dtype.kind == "f" else [None] * found.estimate.size
    lists = [values.ravel().tolist() for values in (*columns, *more)]
    return list(map(Estimate, *lists[:6], own, *lists[6:]))
