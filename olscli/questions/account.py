"""For each group: which rows were used, and how the errors were computed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from olscli.errors import DataError
from olscli.estimation.cautions import Bootstrapping, cautions
from olscli.estimation.fit import Fit
from olscli.results import Estimate
from olscli.results.columns import Same, listed, taken
from olscli.results.fit import Failure
from olscli.sampling.labels import REASONS
from olscli.sampling.sample import Sample
from olscli.stats.inference import Estimates


def accounts(fit: Fit, sample: Sample) -> Iterator[tuple[int, dict[str, Any] | Failure]]:
    """The fields of an `Account`, in the groups' order."""
    groups, fields = account_columns(fit, sample)
    for group, row in zip(groups, listed(taken(fields, groups), len(groups)), strict=True):
        yield group, Failure.of(row, fit.failures[group]) if group in fit.failures else row


def account_columns(
    fit: Fit, sample: Sample, bootstrap: Bootstrapping = "lacking"
) -> tuple[list[int], dict[str, Any]]:
    """The groups, but for those filtered out whole; and the fields as columns over all of them."""
    spec, groups, size = fit.model.spec, sample.groups, len(fit.n)
    reasons = [reason for reason in REASONS if reason != "lag" or sample.plan.has_lags]
    dropped = {
        r: np.array(groups.dropped[r] if groups else [sample.tally.rows[r]]) for r in reasons
    }
    dropped["singleton"] = sample.singletons
    present = np.flatnonzero(fit.n + sum(dropped.values()) - dropped["filtered"]).tolist()
    if all(group in fit.failures for group in present):
        raise DataError(f"No group can be fitted. In the first: {fit.failures[present[0]]}")
    by = {node.name: groups.values(i) for i, node in enumerate(sample.plan.by)} if groups else {}
    missing: dict[str, dict[str, int]] = {}
    for (column, token), count in sorted({} if groups else sample.tally.tokens.items()):
        missing.setdefault(column, {})[token] = count
    notes = [sample.notes] * size
    for group, own in cautions(fit, bootstrap).items():
        notes[group] = sample.notes + own
    shared = {
        "y": fit.design.names[-1],
        "se_type": fit.errors.name,
        "level": spec.level,
        "where": spec.where,
        "missing_values": missing or None,
        "weights": spec.weights,
        "frequency": spec.frequency,
        "time": spec.time,
        "step": sample.step,
    }
    lags = fit.variance.lags
    return present, {
        **{name: Same(value) for name, value in shared.items()},
        "group": by or None,
        "n": fit.n,
        # The rows of totals belong to no one group.
        "rows_dropped": dropped | {"totals_rows": Same(sample.dataset.totals_rows)},
        "clusters": fit.clusters or None,
        "lags": None if lags is None else np.asarray(lags, np.int64),
        "value_labels": _value_labels(fit, sample, by),
        "notes": notes,
    }


def _value_labels(fit: Fit, sample: Sample, by: Mapping[str, list[Any]]) -> object:
    """What a Stata or SPSS file calls the levels of the categories, and each group's own."""

    def texts(name: str) -> dict[str, str]:
        found = sample.dataset.value_labels(name)
        uses = Counter(found.values())
        return {
            code: f"{text} ({code})" if uses[text] > 1 else text for code, text in found.items()
        }

    def among(found: dict[str, str], codes: list[Any]) -> dict[str, str]:
        spelt = (str(code).removesuffix(".0") for code in codes)
        return {code: found[code] for code in spelt if code in found}

    shared = {
        factor.name: among(found, fit.design.labels[factor.slot])
        for factor in fit.model.categories
        if (found := texts(factor.name))
    }
    if not (labelled := {name: found for name in by if (found := texts(name))}):
        return Same(shared or None)
    return [
        shared | {name: among(found, [by[name][group]]) for name, found in labelled.items()}
        for group in range(len(fit.n))
    ]


def estimate_records(found: Estimates) -> list[Estimate]:
    """A record for each estimate, group after group."""
    arrays = (None if values is None else values.ravel() for values in estimate_arrays(found))
    return listed(Estimate(*arrays), found.estimate.size)  # type: ignore[arg-type]


def estimate_arrays(found: Estimates) -> list[Any]:
    """The first fields of an `Estimate`. It has a df only if each estimate has its own."""
    *arrays, df = found
    return [*arrays, df if df.dtype.kind == "f" else None]
